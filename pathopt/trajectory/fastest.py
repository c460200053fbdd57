"""``fastest``: from a free path to a trajectory that limits jerk, and may leave the path.

The optimiser seldom fails. If it does, the robot stops at the waypoint nearest to the trouble, and
each half is tried by itself. A single edge can always be followed exactly, so this ends.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import CannotStopError, PathoptError
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.space import Space, require_space
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.jerk.braking import brake
from pathopt.trajectory.jerk.cubic import Cubic, State
from pathopt.trajectory.jerk.cuts import CutFinder
from pathopt.trajectory.jerk.optimiser import Optimiser
from pathopt.trajectory.jerk.problem import Problem, Solution
from pathopt.trajectory.jerk.proof import Prover
from pathopt.trajectory.jerk.stopping import safe_stop
from pathopt.trajectory.limits import coordinate_limits, joint_names
from pathopt.trajectory.polylines import as_path
from pathopt.trajectory.rounding import CurveChecker, corners, require_free
from pathopt.trajectory.trajectory import Trajectory

_RATES = ("velocity", "acceleration")


def fastest(
    path: ArrayLike,
    space: Space,
    *,
    max_velocity: ArrayLike | None = None,
    max_acceleration: ArrayLike | None = None,
    max_jerk: ArrayLike | None = None,
    start_velocity: ArrayLike | None = None,
    start_acceleration: ArrayLike | None = None,
) -> Trajectory:
    """Find a trajectory of nearly least time between the ends of a free path. It ends at rest.

    It takes the path's way round the obstacles, but is free to leave the path. It is checked as
    `round_corners` checks a curve, and keeps to the limits at all times. Its position, velocity
    and acceleration are continuous. Give it a path from `smooth`.

    Args:
        path: (n, d) waypoints, whose edges must be free.
        max_velocity: one limit or (d,), for each coordinate. An arm's are its own by default.
        max_acceleration: likewise.
        max_jerk: likewise. If there is none, jerk is not limited.
        start_velocity: (d,), for a robot that is moving as it passes the first waypoint.
        start_acceleration: (d,).

    Raises:
        CannotStopError: if no safe motion from the start state is found, not even braking.

    >>> from pathopt.cspaces import CircleSpace
    >>> space = CircleSpace([], [], bounds=[(0, 9), (0, 9)])
    >>> motion = fastest([(1, 1), (5, 1)], space, max_velocity=1, max_acceleration=1, max_jerk=2)
    >>> 5.5 < motion.duration < 5.6  # 4/1 + 1/1 + 1/2 is the least
    True
    """
    points = as_path(path, require_space(space))
    if type(space.geometry.metric) is not Metric or space.own_cost is not None:
        raise PathoptError(
            "fastest needs a space whose motions are straight; for a vehicle, use timed"
        )
    space = space.with_ends(points[[0, -1]])
    limits = coordinate_limits(space, points.shape[1], max_velocity, max_acceleration, max_jerk)
    rates = _start_rates(space, limits, start_velocity, start_acceleration)
    require_free(np.vstack([points, points[-1:]]) if len(points) == 1 else points, space)
    bends = corners(points, np.zeros(len(points), np.bool_), space)
    # Moved slightly off the obstacles, the path shows which side of a thin wall is its own.
    points = CurveChecker(space, space.length(points)).eased(bends).points
    weights = space.geometry.metric.weights
    start, path_length = State(points[0] * weights, *rates * weights), space.length(points)
    if not (path_length or start.is_moving):
        return _trajectory([], points, space, certified=space.certifies)
    if not (start.is_moving or space.length(points[[0, -1]])):
        raise PathoptError("the path ends where it starts, so fastest would not move; use timed")

    prover = Prover(space, path_length + _braking_length(start, limits * weights))
    problem = Problem(
        limits * weights, _bounds(space, points) * weights, weights, CutFinder(space), prover
    )
    scaled = points * weights
    found = _moving(problem, scaled, start) if start.is_moving else _from_rest(problem, scaled)
    parts = [Solution(problem.unweighted(cubic), chords) for cubic, chords in found]
    return _trajectory(parts, points, space, certified=prover.certifies)


def _from_rest(problem: Problem, path: Matrix) -> list[Solution]:
    """Stopping at the ends of an arm's straight lines costs little, so that is the time to beat."""
    on_lines = problem.on_lines((path[:-1] + path[1:]) / 2)
    stops = [0, *(1 + np.flatnonzero(np.diff(on_lines))).tolist(), len(path) - 1]
    found = [s for i, j in pairwise(stops) for s in _with_few_stops(problem, path[i : j + 1])]
    if len(stops) > 2:
        optimiser = Optimiser(problem, path, State.at_rest(path[0]))
        optimiser.most = sum(solution.duration for solution in found)
        if (whole := optimiser.run()) is not None and whole.duration < optimiser.most:
            return [whole]
    return found


def _with_few_stops(problem: Problem, path: Matrix) -> list[Solution]:
    found, todo = [], [path]
    while todo:
        if not np.ptp(part := todo.pop(), axis=0).any():
            continue
        optimiser = Optimiser(problem, part, State.at_rest(part[0]))
        if (solution := optimiser.run()) is not None:
            found.append(solution)
        elif len(part) == 2:
            found.append(_along_edge(problem, part))
        else:
            stop = 1 + np.abs(optimiser.path.arcs[1:-1] - optimiser.trouble).argmin()
            todo += [part[stop:], part[: stop + 1]]
    return found


def _along_edge(problem: Problem, edge: Matrix) -> Solution:
    """As a motion from 0 to 1 in one coordinate, which needs no check."""
    step, unit = edge[1] - edge[0], np.array([[0.0], [1.0]])
    limits = (problem.limits[:, step != 0] / np.abs(step[step != 0])).min(axis=1, keepdims=True)
    solution = Optimiser(Problem(limits, unit, np.ones(1)), unit, State.at_rest(unit[0])).run()
    if solution is None:
        raise PathoptError("no timing was found; are the limits of very different sizes?")
    powers = solution.cubic.powers * step
    powers[0] += edge[0]
    return Solution(Cubic(solution.cubic.spans, powers), edge / problem.weights)


def _moving(problem: Problem, path: Matrix, start: State) -> list[Solution]:
    """If it cannot go straight on, it stops, and then returns to the path the way that it came."""
    if (solution := Optimiser(problem, path, start).run()) is not None:
        return [solution]
    if problem.on_lines(path[:1]).item():  # it may be too fast to be pulled onto the line
        optimiser = Optimiser(problem, path, start)
        optimiser.line_pulls[:] = 0
        if (solution := optimiser.run()) is not None:
            return [solution]
    stop = safe_stop(problem, start)
    back = np.vstack([stop.chords[:0:-1] * problem.weights, path])
    return [stop, *_from_rest(problem, back)]


def _start_rates(space: Space, limits: Matrix, *given: ArrayLike | None) -> Matrix:
    """(2, d): the velocity and the acceleration."""
    rates = np.zeros((2, space.dimension))
    for rate, name, value, limit in zip(rates, _RATES, given, limits, strict=False):
        if value is not None:
            rate[:] = inputs.point(f"start_{name}", value, space.dimension)
        for k in np.flatnonzero(np.abs(rate) > limit * (1 + 1e-9)):
            raise PathoptError(
                f"start_{name}[{k}] is {rate[k]:g}, beyond its limit of {limit[k]:g}"
            )
    velocity, acceleration = rates
    reached = np.abs(velocity + acceleration * np.abs(acceleration) / (2 * limits[2]))
    for k in np.flatnonzero(reached > limits[0] * (1 + 1e-9)):
        raise CannotStopError(
            f"coordinate {k} speeds up so fast that it must reach {reached[k]:g}, beyond its limit "
            f"of {limits[0, k]:g}"
        )
    return rates


def _braking_length(start: State, limits: Matrix) -> float:
    if not start.is_moving:
        return 0.0
    low, high = brake(start, limits).extent()
    return float(np.linalg.norm(high - low))


def _bounds(space: Space, points: Matrix) -> Matrix:
    """(2, d). They hold the path, which may be a rounding error outside."""
    low, high = np.where(space.geometry.metric.periods > 0, [[-np.inf], [np.inf]], space.bounds.T)
    return np.array([np.minimum(low, points.min(axis=0)), np.maximum(high, points.max(axis=0))])


def _trajectory(
    parts: list[Solution], path: Matrix, space: Space, *, certified: bool
) -> Trajectory:
    still = Cubic(np.zeros(1), np.array([path[:1], *np.zeros((3, 1, path.shape[1]))]))
    cubics = [part.cubic for part in parts] or [still]
    cubic = Cubic.joined(cubics)
    stops = cubic.knots[np.cumsum([0, *(len(each.spans) for each in cubics)])]
    chords = np.concatenate([path[:1], *(part.chords[1:] for part in parts)])
    chords[-1] = path[-1]
    curve = Curve(cubic.pieces(), chords, stops, certified)
    return Trajectory.in_own_time(curve, joint_names(space))
