"""Planning for an arm: to poses, and out of and into its straight lines.

The solutions of a pose are goals for RRT-Connect. A path to a near one is likely to be short, so
the nearest few are tried by themselves first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.budget import Limits
from pathopt.core.errors import BlockedGoalError, BlockedStartError, NoPathError
from pathopt.core.jit import working_time
from pathopt.cspaces.arms import ArmSpace, PoseGoal
from pathopt.cspaces.arms.goals import as_pose_goals
from pathopt.cspaces.space import Space, require_space
from pathopt.planners import lines, solutions
from pathopt.planners.plan import Plan, free_goals, goal_rows
from pathopt.planners.trees import rrt_connect

_NEARLY, _FEW, _MANY = 1.1, 4, 64  # distances, relative to the least; and numbers of goals
_FIRST_CHECKS, _GROWTH = 1500, 4  # for an attempt
_EFFORTS = 3  # of inverse kinematics, after which a goal with no solution is given up


def reach(space: Space, start: ArrayLike, goal: Any, seed: int, limits: Limits) -> Plan:
    first = inputs.point("start", start, require_space(space).dimension)
    if isinstance(space, ArmSpace) and not as_pose_goals(goal):
        return _to_configurations(space, first, goal_rows(goal, space.dimension), seed, limits)
    arm, goals = solutions.require_goals(space, goal)
    return _to_poses(arm, first, goals, seed, limits)


def _to_configurations(
    arm: ArmSpace, start: Vector, goals: Matrix, seed: int, limits: Limits
) -> Plan:
    arm = arm.with_ends([start, *goals])
    goals, leaving = free_goals(arm, start, goals), _leave(arm, start)
    if not (ways := list(_ways_in(arm, goals))):
        raise BlockedGoalError(f"at the goal, {lines.explain(arm, goals[0])}")
    return _joined(arm, leaving, ways, seed, limits)


def _to_poses(
    arm: ArmSpace, start: Vector, goals: Sequence[PoseGoal], seed: int, limits: Limits
) -> Plan:
    began, rng, arm = working_time(), np.random.default_rng(seed), arm.with_ends(start)
    free_goals(arm, start, start[None])
    leaving, checks = _leave(arm, start), _FIRST_CHECKS
    if any(goal.contains(arm.link_pose(goal.link, start)) for goal in goals):
        return rrt_connect(arm, start, start, seed)
    spent, ways, found = 0, list[Matrix](), start[None][:0]
    for effort in count():
        if effort < _EFFORTS or ways:
            arm, more = solutions.search(arm, goals, leaving[-1], rng, effort)
            found = np.vstack([found, more])
            ways += islice(_ways_in(arm, more), _MANY if effort else 2 * _FEW)
        elif len(found):
            raise BlockedGoalError(f"at the goal, {lines.explain(arm, found[0])}")
        else:
            raise solutions.unreachable(arm, goals, start)
        for chosen in (_nearest(arm, leaving[-1], ways), ways) if ways else ():
            left = limits.less(spent, working_time() - began, 0)
            is_last = left.max_state_checks is not None or (left.max_checks or checks + 1) <= checks
            allowed = left if is_last else left._replace(max_checks=checks)
            try:
                plan = _joined(arm, leaving, chosen, seed + spent, allowed)
                return replace(plan, motion_checks=plan.motion_checks + spent)
            except NoPathError:
                spent, checks = spent + checks, checks * _GROWTH
                if is_last or 0 in limits.less(spent, working_time() - began, 0):
                    raise _out_of_budget(limits, len(found)) from None
    raise AssertionError


def _leave(arm: ArmSpace, start: Vector) -> Matrix:
    if (path := lines.way_out(arm, start)) is None:
        raise BlockedStartError(f"at the start, {lines.explain(arm, start)}")
    return path


def _ways_in(arm: ArmSpace, goals: Matrix) -> Iterator[Matrix]:
    """For each goal that can be entered: a path to it, from outside any tube."""
    paths = (lines.way_out(arm, goal) for goal in goals)
    return (path[::-1] for path in paths if path is not None)


def _nearest(arm: ArmSpace, start: Vector, ways: Sequence[Matrix]) -> list[Matrix]:
    entries = np.array([way[0] for way in ways])
    distances = arm.distances(np.broadcast_to(start, entries.shape), entries)
    return [
        ways[i] for i in distances.argsort()[:_FEW] if distances[i] <= _NEARLY * distances.min()
    ]


def _joined(
    arm: ArmSpace, leaving: Matrix, ways: Sequence[Matrix], seed: int, limits: Limits
) -> Plan:
    entries = np.array([way[0] for way in ways])
    plan = rrt_connect(arm, leaving[-1], entries, seed, **limits._asdict())
    way = ways[np.abs(entries - plan.path[-1]).sum(axis=1).argmin()]
    return replace(plan, path=np.vstack([leaving[:-1], plan.path, way[1:]]))


def _out_of_budget(limits: Limits, count: int) -> NoPathError:
    given = ", ".join(
        f"{name}={value:g}" for name, value in limits._asdict().items() if value is not None
    )
    return NoPathError(
        f"no path to any of the goal's {count} solutions was found within the budget ({given}); "
        "raise it, or check that one can exist"
    )
