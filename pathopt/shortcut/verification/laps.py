"""Telling a lap, which shortcutting would shrink to a point, from a path that merely turns back."""

from itertools import pairwise

import numpy as np

from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.jit import inline
from pathopt.cspaces.space import Space
from pathopt.shortcut.path import Polyline

# Gaps between a lap's ends, as parts of its farthest distance from the start.
_ROUNDING, _AS_GOOD_AS_CLOSED, _WIDEST_GAP = 1e-6, 5e-4, 0.25
_FEWEST_IF_OPEN = 12  # waypoints or bends, more than a planner's short path near its start has
_WIDEST_GAP_IN_A_CURVE = 1 / 20  # of its length
_AHEAD, _GENTLE = 0.5, 0.87  # the cosines of turns of 60° and 30°


@inline
def may_be_lap(path: Polyline) -> bool:
    """A quick first test: does a stretch between kept waypoints end near where it began?"""
    first = 0
    for last in range(1, path.size):
        if path.marks[last].kept or last == path.size - 1:
            gap = path.metric.distance(path.points[first], path.points[last])
            # A lap goes out and back, so its length is at least twice its farthest distance.
            widest = _WIDEST_GAP / 2 if last - first + 1 >= _FEWEST_IF_OPEN else _AS_GOOD_AS_CLOSED
            if gap < widest * (path.marks[last].arc - path.marks[first].arc):
                return True
            first = last
    return False


def refuse_laps(path: Matrix, kept: Flags, space: Space) -> None:
    """Raise an error if the path, or a stretch of it between kept waypoints, is a lap."""
    ends = np.unique([0, *np.flatnonzero(kept), len(path) - 1]).tolist()
    for first, last in pairwise(ends):
        stretch = path[first : last + 1]
        if is_lap(stretch, space) and not _encloses_nothing(stretch, space):
            whole = len(ends) == 2
            subject = "the path" if whole else f"from waypoint {first} to {last}, the path"
            thirds = [first + round(k * (last - first) / 3) for k in (1, 2)]
            raise PathoptError(
                f"{subject} is a lap: it ends where it starts, so shortcuts would shrink it to a "
                f"point. Name waypoints that it must pass with keep={thirds} (--keep "
                f"{thirds[0]} {thirds[1]}), or give a distance to stay within, as corridor= "
                "(--corridor)"
            )


def is_lap(path: Matrix, space: Space) -> bool:
    """Does it end where it starts, or nearly, without merely coming back the way that it went?"""
    steps = space.distances(path[:-1], path[1:])
    if space.distances(path[0], path[-1])[0] >= _WIDEST_GAP / 2 * steps.sum():
        return False
    points, steps = path[np.append(True, steps > 0)], steps[steps > 0]
    if len(points) < 4:
        return False
    from_start = space.distances(points, points[[0] * len(points)])
    gap, reach = from_start[-1], from_start.max()
    if gap > _ROUNDING * reach:
        is_near = gap <= _AS_GOOD_AS_CLOSED * reach
        is_near = is_near or (gap <= _WIDEST_GAP * reach and _is_open_lap(points, steps, gap))
        if not (is_near and space.motions_valid(points[-1], points[0])[0]):
            return False
    return not _retraces(points, space, _ROUNDING * steps.sum())


def _is_open_lap(points: Matrix, steps: Vector, gap: float) -> bool:
    """Is it a race line saved without its closing step, or a recorded curve that nearly closes?"""
    if len(points) < _FEWEST_IF_OPEN:
        return False
    directions = np.diff(points, axis=0, append=points[:1])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    *cosines, into_gap = np.vecdot(directions[:-1], directions[1:])
    if gap <= 2 * max(steps[0], steps[-1]) and into_gap > _AHEAD and np.median(cosines) > _AHEAD:
        return True
    bends = [cosine for cosine in cosines if cosine < 1 - 1e-9]
    is_curve = len(bends) >= _FEWEST_IF_OPEN and np.median(bends) > _GENTLE
    return bool(is_curve and gap <= _WIDEST_GAP_IN_A_CURVE * steps.sum())


def _retraces(points: Matrix, space: Space, tolerance: float) -> bool:
    """Does it come back the way that it went, and so go round nothing?"""
    if space.distances(points, points[::-1]).max() <= tolerance:
        return True
    is_straight = np.linalg.matrix_rank(points - points[0], tol=tolerance) <= 1
    return bool(is_straight and space.geometry.metric.flat)


def _encloses_nothing(lap: Matrix, space: Space) -> bool:
    """Does the lap lie in the plane, within a disc that is known to be free?"""
    if space.dimension != 2 or not (space.certifies and space.geometry.metric.flat):
        return False
    center = (lap.min(axis=0) + lap.max(axis=0)) / 2
    wide = space.tube(float(np.linalg.norm(lap - center, axis=1).max()))
    return wide is not None and bool(wide.valid(center)[0])
