"""The exact shortest path in a known plane world."""

import weakref

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import DisconnectedError, NoPathError, PathoptError, PrecisionError
from pathopt.core.jit import working_time
from pathopt.cspaces.space import ObstacleSpace, Space, is_known_plane, require_space
from pathopt.planners.plan import Plan, free_goals, goal_rows
from pathopt.planners.plane.index import index_of
from pathopt.planners.plane.search import BLOCKED, COLLIDES, FOUND, LATE

_NO_COLLISIONS = np.empty((0, 2))
_for_points = weakref.WeakKeyDictionary[Space, Space]()


def shortest_path(
    space: Space, start: ArrayLike, goal: ArrayLike, *, time_limit: float | None = None
) -> Plan:
    """The shortest free path in a two-dimensional `GridSpace`, `PolygonSpace` or `CircleSpace`.

    It is exact where it turns at corners. Where it bends round a disc, or round a corner at the
    robot's radius, its straight edges are at most 0.02% longer than the shortest curve. The first
    query in a space builds an index of it. Threads may share the space.

    Args:
        start: (2,).
        goal: (2,), or (n, 2) for the path to whichever free one is nearest.
        time_limit: the most seconds to search. It covers neither the index, nor finding out why
            there is no path.

    Raises:
        BlockedStartError: if the start is not valid.
        BlockedGoalError: if no goal is valid.
        NoPathError: if there is no path. It says whether the robot's size is the cause.

    >>> from pathopt.cspaces import GridSpace
    >>> space = GridSpace([[0, 1, 0], [0, 0, 0]])
    >>> shortest_path(space, (0.5, 0.5), (2.5, 0.5)).path.tolist()
    [[0.5, 0.5], [1.0, 1.0], [2.0, 1.0], [2.5, 0.5]]
    """
    if not is_known_plane(require_space(space)):
        raise PathoptError(
            "shortest_path needs a GridSpace, PolygonSpace or CircleSpace in 2 dimensions, got "
            f"{space!r}; find_path works in every space"
        )
    a, goals = inputs.point("start", start, 2), goal_rows(goal, 2)
    seconds = None if time_limit is None else inputs.limit("time_limit", time_limit)
    if len(goals) == 1:
        path = _between(space, a, goals[0], seconds, 0.0)
    else:
        path = _to_nearest(space, a, free_goals(space, a, goals), seconds)
    if path is None:
        raise _no_path(space, a, goals)
    return Plan(path, _NO_COLLISIONS, len(path) - 1, 2, space.geometry.metric)


def _between(
    space: Space, start: Vector, goal: Vector, seconds: float | None, spent: float
) -> Matrix | None:
    """The shortest path, or None if there is none."""
    left = None if seconds is None else max(seconds - spent, 0.0)
    outcome, path = index_of(space).solve(start, goal, left)
    if outcome == FOUND:
        return path
    if outcome == BLOCKED:
        free_goals(space, start, goal[None])
    if outcome == LATE:
        raise NoPathError(f"no path found within the budget (time_limit={seconds:g}); raise it")
    if outcome == COLLIDES:
        raise PrecisionError(
            f"the shortest way from {start.tolist()} to {goal.tolist()} passes a gap that is only "
            "rounding errors wide; close it or widen it, or use find_path"
        )
    return None


def _to_nearest(space: Space, start: Vector, goals: Matrix, seconds: float | None) -> Matrix | None:
    """Try the goals by their straight distance, until that alone is longer than the best path."""
    index_of(space)
    distances, began = np.linalg.norm(goals - start, axis=1), working_time()
    best, shortest = None, np.inf
    for i in distances.argsort(kind="stable"):
        if distances[i] >= shortest:
            break
        path = _between(space, start, goals[i], seconds, working_time() - began)
        if path is not None and (length := space.length(path)) < shortest:
            best, shortest = path, length
    return best


def _no_path(space: Space, start: Vector, goals: Matrix) -> DisconnectedError:
    cause, narrow = "obstacles separate them", space.without_margin()
    assert isinstance(narrow, ObstacleSpace)
    if narrow is not space and _has_path(narrow, start, goals):
        cause = f"every way is too narrow for the margin of {space.added_margin:g}"
    elif narrow.robot_radius and _has_path(_for_a_point(narrow), start, goals):
        cause = f"every way is too narrow for the robot's radius of {narrow.robot_radius:g}"
    to = f"{goals[0].tolist()}" if len(goals) == 1 else f"any of the {len(goals)} goals"
    return DisconnectedError(f"there is no path from {start.tolist()} to {to}: {cause}")


def _has_path(space: Space, start: Vector, goals: Matrix) -> bool:
    return any(index_of(space).solve(start, goal, None)[0] == FOUND for goal in goals)


def _for_a_point(space: ObstacleSpace) -> Space:
    """The same world with no radius. It is kept, since it has an index of its own."""
    if space not in _for_points:
        _for_points[space] = space.with_radius(0.0)
    return _for_points[space]
