"""The one call that plans in every space."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.budget import Limits
from pathopt.core.errors import PathoptError, PrecisionError, TooLargeError
from pathopt.cspaces.costs import NO_PENALTY, Penalty
from pathopt.cspaces.space import Space, is_known_plane, require_space
from pathopt.planners.plan import Plan
from pathopt.planners.trees import rrt_connect

if TYPE_CHECKING:
    from pathopt.cspaces.arms import PoseGoal

_SECONDS, _SECONDS_THROUGH_PYTHON = 10.0, 60.0


def find_path(
    space: Space,
    start: ArrayLike,
    goal: "ArrayLike | PoseGoal | Sequence[PoseGoal]",
    *,
    seed: int = 0,
    time_limit: float | None = None,
    max_checks: int | None = None,
    max_state_checks: int | None = None,
    cost: Penalty | None = None,
) -> Plan:
    """Plan a free path, by the planner that suits the space.

    That is `shortest_path` in a two-dimensional grid, among polygons and among discs. For a vehicle
    it is hybrid A*, and elsewhere `rrt_connect`. Their paths are jagged, so give them to `smooth`.

    Args:
        start: (d,).
        goal: (d,), or (n, d) for a path to any that is free. The exact planner takes the nearest.
            For an arm it may be a `PoseGoal`, or several.
        time_limit: the most seconds to take. If no limit is given, a sampling planner goes on for
            10 seconds, or for 60 if it calls a checker of yours.
        max_checks: the most motion checks that a sampling planner makes.
        max_state_checks: the most single configurations that it tests.
        cost: a `Clearance` or a `CostMap`, which the choice of route heeds.

    Raises:
        BlockedStartError: if the start is not valid.
        BlockedGoalError: if no goal is valid.
        NoPathError: if there is no path, or a limit is reached first. The message says which.

    >>> from pathopt.cspaces import CircleSpace
    >>> space = CircleSpace([(5, 5)], [2], bounds=[(0, 10), (0, 10)])
    >>> round(find_path(space, (1, 5), (9, 5)).length, 2)  # 4√3 + 2π/3
    9.02
    """
    inputs.count("seed", seed)
    limits = Limits.checked(max_checks, time_limit, max_state_checks)
    if not isinstance(cost, Penalty | None):
        raise PathoptError(f"cost must be a Clearance or a CostMap, got {cost!r}")
    if time_limit is None and max_checks is None and max_state_checks is None:
        seconds = _SECONDS_THROUGH_PYTHON if require_space(space).calls_python else _SECONDS
        limits = limits._replace(time_limit=seconds)
    # The planners for arms and plane worlds are imported only when needed, for a quick start.
    goals = goal if isinstance(goal, Sequence) else [goal]
    if getattr(space, "constraints", ()) or any(hasattr(each, "link") for each in goals):
        from pathopt.planners.reach import reach

        return reach(space, start, goal, seed, limits)
    goal = cast(ArrayLike, goal)
    if is_known_plane(require_space(space)):
        from pathopt.planners.shortest import shortest_path

        with suppress(PrecisionError, TooLargeError):
            if cost is None:
                return shortest_path(space, start, goal, time_limit=time_limit)
            from pathopt.planners.priced import cheapest_path

            return cheapest_path(space, start, goal, cost, time_limit)
    if space.own_cost is not None:
        from pathopt.planners.priced import drive

        return drive(space, start, goal, cost or NO_PENALTY, limits)
    if cost is not None:
        cost.compiled(space)  # which says where such a cost works
    return rrt_connect(space, start, goal, seed, **limits._asdict())
