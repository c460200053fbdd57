"""Replacing corners by smooth blends, as wide as the obstacles allow.

An inside blend is a parabola that cuts the corner. A shortened path often has an obstacle just
there, so there is also an outside blend: two cubics that bulge out and pass through the waypoint.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.space import Space, require_space
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.trajectory.corners import corner_rows, saved_precision
from pathopt.trajectory.curve import BLEND_SIZES, OF_AN_EDGE, Curve, Piece
from pathopt.trajectory.polylines import as_path, unwrap, wrapped
from pathopt.trajectory.track import Track

_TURN_BACK = math.cos(math.radians(150))  # sharper corners are quicker taken by stopping
_OUTSIDE_CURVATURE = 4  # its curvature, relative to an inside blend of equal size
_OF_AN_END = 0.9  # how much of the first or the last edge a blend may replace
TUBE, LOOSE_TUBE = 1e-6, 1e-5  # radius ÷ path length, with a proof and without
_EASE = 8  # radii of the tube
_SMALLEST = 2e-6  # blend size ÷ path length; a smaller blend is no better than a stop
_COARSE = 8  # chords
_JITTER = 1e-8  # of the path's size: a smaller kink is no corner, if the edge past it is free


def round_corners(
    path: ArrayLike, space: Space, *, size: float | None = None, through: ArrayLike = ()
) -> Curve | Track:
    """Replace a path's corners by checked blends. A corner with no room for one becomes a stop.

    A differential drive gets arcs in place of turns on the spot, and a car's path has no corners.

    Args:
        path: (n, d) waypoints, whose edges must be free.
        size: the greatest length of an edge that a blend may replace. By default, up to half.
        through: (m, d) waypoints of the path that must be passed exactly, such as the kept ones.

    >>> from pathopt.cspaces import CircleSpace
    >>> space = CircleSpace([], [], bounds=[(0, 9), (0, 9)])
    >>> round_corners([(1, 1), (5, 1), (5, 5)], space, size=2)(4).tolist()
    [4.5, 1.5]
    """
    points = as_path(path, require_space(space))
    space = space.with_ends(points[[0, -1]])
    most = math.inf if size is None else inputs.non_negative("size", size)
    exactly = inputs.points("through", through, space.dimension)
    if isinstance(space, VehicleSpace) and not space.holonomic:
        require_free(np.vstack([points, points[-1:]]), space)  # a lone pose too
        return Track.of(points, space, certified=True).rounded(space, most, exactly)
    if type(space.geometry.metric) is not Metric:
        raise PathoptError("corners can be rounded only in a space whose motions are straight")
    checker = CurveChecker(space, space.length(points))
    require_free(points, space)
    found = corners(points, _among(points, exactly), space)
    curve = join(checker.eased(found) if most else found, most, checker)
    return replace(curve, size=space.size) if isinstance(space, VehicleSpace) else curve


def require_free(path: Matrix, space: Space) -> None:
    for i in np.flatnonzero(~_free(space, path[:-1], path[1:])):
        fault = space.describe_invalid_path(path[i : i + 2])
        raise PathoptError(f"segment {i} of the path {fault}; smooth repairs that")


class _BlendSite(NamedTuple):
    """A waypoint, with the unit directions of the edges before and after it."""

    point: Vector
    before: Vector
    after: Vector

    def inside_blend(self, size: float) -> list[Piece]:
        start, mean = self.point - size * self.before, (self.before + self.after) / 2
        return [Piece.hermite(start, 2 * size, self.before, mean, self.after)]

    def outside_blend(self, size: float) -> list[Piece]:
        point, before, after = self
        middle = (before + after) / 2
        return [
            Piece.hermite(point - size * before, size, before, before, middle),
            Piece.hermite(point, size, middle, after, after),
        ]

    def blends(self, size: float, least: float, kept: bool) -> Iterator[list[Piece]]:
        """Yield the possible blends, in order of rising curvature."""
        sizes = [r for r in size * BLEND_SIZES if r >= least]
        options = [(_OUTSIDE_CURVATURE / r, r, self.outside_blend) for r in sizes]
        options += [] if kept else [(1 / r, r, self.inside_blend) for r in sizes]
        return (blend(r) for _, r, blend in sorted(options, key=lambda option: option[0]))


class CurveChecker:
    """Checks a curve by keeping it in a tube round chords with the tube's radius as clearance."""

    def __init__(self, space: Space, length: float) -> None:
        self.space, self.metric = space, space.geometry.metric
        proving = space.tube(TUBE * length) if space.certifies and length else None
        self.certifies = space.certifies and (bool(proving) or not length)
        self.wide = proving or space
        self.radius = (TUBE if proving else LOOSE_TUBE) * length

    def chords(self, pieces: Sequence[Piece]) -> list[Matrix] | None:
        """Return a free polyline for each piece, or None if any piece may collide."""
        low, high = self.space.bounds.T
        hulls = np.concatenate([piece.hull() for piece in pieces])
        if not ((low <= hulls) & (hulls <= high) | (self.metric.periods > 0)).all():
            return None
        probes = np.concatenate([piece.points(4) for piece in pieces])
        if not self.wide.valid(wrapped(self.space, probes)).all():
            return None
        found = []
        for piece in pieces:
            needed = piece.span * math.sqrt(piece.bend(self.metric.weights) / (8 * self.radius))
            fine, coarse = piece.points(math.ceil(needed) or 1), piece.points(_COARSE)
            if not self.free(self.wide, fine).all():
                return None
            use_coarse = len(coarse) < len(fine) and self.free(self.space, coarse).all()
            found.append(coarse if use_coarse else fine)
        return found

    def eased(self, path: "Corners") -> "Corners":
        """Move corners outward by a hair where the path touches, since a blend needs its tube."""
        points, kept = path
        if self.wide is self.space or len(points) < 3:
            return path
        touches, steps = ~self.free(self.wide, points), np.diff(points, axis=0)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True)
        outward, cosines = steps[:-1] - steps[1:], np.vecdot(steps[:-1], steps[1:])
        moves = (touches[:-1] | touches[1:]) & ~kept[1:-1] & (cosines > _TURN_BACK) & (cosines < 1)
        # So far that both edges move by the same distance.
        outward[moves] *= _EASE * self.radius / np.sqrt(1 - cosines[moves, None] ** 2)
        while moves.any():
            moved = points + np.pad(outward * moves[:, None], [(1, 1), (0, 0)])
            blocked = ~self.free(self.space, moved)
            if not (moves & (blocked[:-1] | blocked[1:])).any():
                return Corners(moved, kept)
            moves &= ~(blocked[:-1] | blocked[1:])
        return path

    def free(self, space: Space, points: Matrix) -> Flags:
        return _free(space, points[:-1], points[1:])


class Corners(NamedTuple):
    """A path's corners, and which of them must be passed exactly."""

    points: Matrix  # two at least, with continuous angles
    kept: Flags


def corners(path: Matrix, kept: Flags, space: Space | None) -> Corners:
    """Drop the waypoints that are off a straight edge only by rounding, if it stays free."""
    points = path if space is None else unwrap(path, space)
    tolerance = saved_precision(path)
    if space is None:
        rows = corner_rows(points, kept, tolerance)
    elif type(space.geometry.metric) is Metric:
        tolerance = max(tolerance, _JITTER * float(np.ptp(points, axis=0).max()))
        rows = corner_rows(points, kept, tolerance, partial(_free, space))
    else:
        rows = corner_rows(points, kept, 0.0)
    return Corners(points[rows], np.logical_or.reduceat(kept, rows))


def _free(space: Space, starts: Matrix, ends: Matrix) -> Flags:
    return space.motions_valid(wrapped(space, starts), wrapped(space, ends))


def join(path: Corners, most: float = 0.0, checker: CurveChecker | None = None) -> Curve:
    """Make a curve of lines and, at each corner, the first free blend or else a stop."""
    points, kept = path
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    directions = np.diff(points, axis=0) / np.where(lengths > 0, lengths, 1)[:, None]
    room, least = lengths * OF_AN_EDGE, _SMALLEST * lengths.sum()
    room[[0, -1]] = lengths[[0, -1]] * _OF_AN_END
    pieces, fine, stops, taken = list[Piece](), [points[:1]], [0], 0.0
    for i, direction in enumerate(directions):
        blend, chords = list[Piece](), [points[i + 1, None]]
        if checker and i + 1 < len(directions) and direction @ directions[i + 1] > _TURN_BACK:
            corner = _BlendSite(points[i + 1], direction, directions[i + 1])
            for option in corner.blends(min(room[i], room[i + 1], most), least, kept[i + 1]):
                if found := checker.chords(option):
                    blend, chords = option, [*(c[:-1] for c in found), found[-1][-1:]]
                    break
        size = sum(piece.span for piece in blend) / 2
        line = Piece.line(points[i] + taken * direction, direction, lengths[i] - taken - size)
        pieces += [line, *blend]
        fine += chords
        taken = size
        stops += [] if blend else [len(pieces)]
    knots = np.append(0, np.cumsum([piece.span for piece in pieces]))
    certified = bool(checker and checker.certifies)
    return Curve(pieces, np.concatenate(fine), knots[stops], certified)


def _among(points: Matrix, wanted: Matrix) -> Flags:
    rows, sought = list(map(tuple, points.tolist())), set(map(tuple, wanted.tolist()))
    for missing in sought.difference(rows):
        raise PathoptError(f"through has {list(missing)}, which is no waypoint of the path")
    return np.array([row in sought for row in rows])
