"""The ways along an arm's `Straight` lines, which no sampling planner would find."""

import math
from dataclasses import replace

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.arms import ArmSpace, Straight
from pathopt.cspaces.arms.ik import Solver

_STEPS = 8  # of the solver, from one waypoint to the next
_SPACINGS = (0.5, 0.125)  # of √(tolerance × the robot's span); the second if an edge then sags out


def way_out(arm: ArmSpace, q: Vector) -> Matrix | None:
    """A free path from q out of the end of its tube, if it is in one; None if there is none."""
    lines = lines_through(arm, q)
    for line in lines:
        for spacing in _SPACINGS:
            if (path := _follow(arm, line, q, spacing)) is not None:
                return path
    return None if lines else q[None]


def lines_through(arm: ArmSpace, q: Vector) -> list[Straight]:
    lines = (c for c in arm.constraints if isinstance(c, Straight))
    return [line for line in lines if line.places(arm.link_pose(line.link, q)) < 1]


def explain(arm: ArmSpace, q: Vector) -> str:
    """Why there is no way out."""
    line = lines_through(arm, q)[0]
    path, is_whole = _trace(arm, line, q, _SPACINGS[-1])
    blocked = arm.find_collisions(path[:-1], path[1:])
    for witness in blocked[~np.isnan(blocked[:, 0])]:
        return f"on the straight line of {line.link!r}, the arm is {arm.describe_invalid(witness)}"
    cause = (
        "it comes too near an obstacle" if is_whole else "that is beyond its reach or its limits"
    )
    return f"{line.link!r} cannot follow its straight line, because {cause}"


def _follow(arm: ArmSpace, line: Straight, q: Vector, spacing: float) -> Matrix | None:
    path, is_whole = _trace(arm, line, q, spacing)
    return path if is_whole and arm.motions_valid(path[:-1], path[1:]).all() else None


def _trace(arm: ArmSpace, line: Straight, q: Vector, spacing: float) -> tuple[Matrix, bool]:
    """As far as the arm can follow the line, in the orientation that it has; and is that all?"""
    start, goal = arm.link_pose(line.link, q), line.goal
    held = arm.pose_of(line.link, q, offset=goal.offset, free_axis=goal.free_axis)
    solver = Solver(
        arm.skeleton,
        arm.scene.base,
        replace(held, orientation=None, free_axis=None) if goal.orientation is None else held,
    )
    first, step = float(line.places(start)), spacing * math.sqrt(line.tolerance * arm.robot.span)
    count = math.ceil((1 - first) * np.linalg.norm(line.exit) / step)
    path, solved = [q], np.empty(1, np.bool_)
    for share in np.linspace(first, 1, count + 1)[1:]:
        target, point = held.pose.copy(), path[-1][None].copy()
        target[:3, 3] = goal.pose[:3, 3] + share * line.exit
        solver.aim_at(target)
        solver.solve(point, q, 0, _STEPS, solved)
        if not solved[0]:
            return np.array(path), False
        arm.geometry.metric.normalise_all(point)
        path.append(point[0])
    return np.array(path), True
