"""The configurations of an arm that reach a pose; or the reason why there are none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import BlockedGoalError, PathoptError
from pathopt.cspaces.arms import ArmSpace, PoseGoal, Upright
from pathopt.cspaces.arms.goals import as_pose_goals
from pathopt.cspaces.arms.ik import Solver
from pathopt.cspaces.space import Space

# Seeds, and steps with the pull. A solution that is not pulled is likelier to avoid an obstacle.
_FEW = 48
_ROUNDS = ((_FEW, 14), (_FEW, 0)), ((256, 0),), ((2048, 0),)
_STEPS = 14  # without the pull
_SAME = 0.02  # the distance between solutions that count as one
_TO_EXPLAIN = 256  # seeds


def inverse_kinematics(
    space: Space,
    goal: PoseGoal | Sequence[PoseGoal],
    *,
    near: ArrayLike | None = None,
    seed: int = 0,
) -> Matrix:
    """Find (n, d) valid configurations that reach a pose, or any of several; the nearest first.

    Args:
        near: (d,), what solutions should be close to. By default, the middle of the limits.

    Raises:
        BlockedGoalError: if none is found, because of reach, limits or a collision, as it says.
    """
    arm, goals = require_goals(space, goal)
    preferred = (
        arm.bounds.mean(axis=1) if near is None else inputs.point("near", near, arm.dimension)
    )
    rng = np.random.default_rng(inputs.count("seed", seed))
    for effort in range(len(_ROUNDS)):
        if len(found := search(arm, goals, preferred, rng, effort)[1]):
            return found
    raise unreachable(arm, goals, preferred)


def require_goals(space: Space, goal: object) -> tuple[ArmSpace, list[PoseGoal]]:
    if not isinstance(space, ArmSpace):
        raise PathoptError(f"a PoseGoal needs an arm, from load_arm; got {space!r}")
    if (goals := as_pose_goals(goal)) is None:
        raise PathoptError(f"goal must be a PoseGoal, or several; got {goal!r}")
    for each in goals:
        inputs.choice("link", each.link, space.robot.links)
    return space, goals


def search(
    arm: ArmSpace, goals: Sequence[PoseGoal], near: Vector, rng: np.random.Generator, effort: int
) -> tuple[ArmSpace, Matrix]:
    """Distinct valid solutions, the nearest first; and the space in which a load may rest there."""
    each = [
        _reaching(arm, goal, near, rng, _ROUNDS[min(effort, len(_ROUNDS) - 1)]) for goal in goals
    ]
    arm = arm.with_ends(np.concatenate([solutions[:1] for solutions in each]))
    points = np.concatenate(each)
    points = points[arm.valid(points)]
    distances = arm.distances(np.broadcast_to(near, points.shape), points)
    points = points[distances.argsort(kind="stable")]
    return arm, points[np.sort(np.unique(np.rint(points / _SAME), axis=0, return_index=True)[1])]


def solver_for(arm: ArmSpace, goal: PoseGoal, *, limited: bool = True) -> Solver:
    """Few free orientations are upright, so such a goal takes on the link's constraint."""
    for rule in arm.constraints:
        if isinstance(rule, Upright) and rule.link == goal.link and goal.orientation is None:
            goal = replace(goal, orientation=rule.orientation, free_axis=rule.axis)
            goal = replace(goal, orientation_tolerance=0.9 * rule.tolerance)
    return Solver(arm.skeleton, arm.scene.base, goal, limited=limited)


def _reaching(
    arm: ArmSpace,
    goal: PoseGoal,
    near: Vector,
    rng: np.random.Generator,
    rounds: Sequence[tuple[int, int]],
) -> Matrix:
    """Within the limits, but perhaps in collision."""
    solver, found = solver_for(arm, goal), []
    for count, pulled in rounds:
        points, solved = _seeds(arm, goal, near, rng, count), np.empty(count, np.bool_)
        solver.solve(points, near, pulled, _STEPS if pulled else 2 * _STEPS, solved)
        found.append(points[solved])
    points = np.concatenate(found)
    arm.geometry.metric.normalise_all(points)
    return points


def _seeds(
    arm: ArmSpace, goal: PoseGoal, near: Vector, rng: np.random.Generator, count: int
) -> Matrix:
    """No more than half a turn from ``near``, the first at it.

    Joints that do not carry the link stay as they are, until many seeds are needed.
    """
    moves = np.isin(arm.joints, arm.robot.movers(goal.link)) | (count > _FEW)
    wraps, (low, high) = arm.skeleton.periods > 0, arm.bounds.T
    is_wide = wraps | ((high - low > 2.1 * np.pi) & _turning(arm))
    within_limits = (near - np.pi).clip(low, np.maximum(high - 2 * np.pi, low))
    first = np.where(wraps, near - np.pi, within_limits)
    low, high = np.where(is_wide, [first, first + 2 * np.pi], [low, high])
    points = np.where(moves, rng.uniform(low, high, (count, len(near))), near)
    points[0] = near
    return points


def unreachable(arm: ArmSpace, goals: Sequence[PoseGoal], near: Vector) -> BlockedGoalError:
    causes = [_cause(arm, goal, near) for goal in goals]
    if len(goals) == 1:
        return BlockedGoalError(f"the goal of {goals[0].link!r} is {causes[0]}")
    listed = "; ".join(f"goal {i} is {cause}" for i, cause in enumerate(causes[:5]))
    return BlockedGoalError(f"none of the {len(goals)} goals can be reached: {listed}")


def _cause(arm: ArmSpace, goal: PoseGoal, near: Vector) -> str:
    rng = np.random.default_rng(0)
    if len(solutions := _reaching(arm, goal, near, rng, [(_TO_EXPLAIN, 0)])):
        (fault, _), *_ = Counter(map(arm.describe_invalid, solutions[:32])).most_common(1)
        return f"within reach, but in every solution the arm is invalid; most often {fault}"
    points, solved = _seeds(arm, goal, near, rng, _TO_EXPLAIN), np.empty(_TO_EXPLAIN, np.bool_)
    solver_for(arm, goal, limited=False).solve(points, near, 0, 4 * _STEPS, solved)
    if solved.any():
        return f"beyond the joints' limits: {_limit_in_the_way(arm, points[solved])}"
    offsets, angles = goal.errors(arm.link_poses(points)[goal.link])
    gaps = np.linalg.norm(offsets, axis=1)
    i = (gaps / arm.robot.span + angles).argmin()
    miss = f"{1000 * gaps[i]:.0f} mm and {angles[i]:.2g} rad"
    return f"out of reach: the nearest pose that was found is {miss} away"


def _limit_in_the_way(arm: ArmSpace, points: Matrix) -> str:
    """Of the solution that exceeds the limits least."""
    middle, turns = arm.bounds.mean(axis=1), _turning(arm)
    points = np.where(turns, middle + (points - middle + np.pi) % (2 * np.pi) - np.pi, points)
    excess = np.abs(points - points.clip(*arm.bounds.T))
    k = excess[i := excess.sum(axis=1).argmin()].argmax()
    limits = arm.bounds[k].round(4).tolist()
    return f"{arm.joints[k]!r} would be at {points[i, k]:.3g}, outside {limits}"


def _turning(arm: ArmSpace) -> list[bool]:
    return [arm.robot.free[name].kind != "prismatic" for name in arm.joints]
