"""`fastest` among obstacles, beside ruckig with none, which no trajectory can beat."""

from collections.abc import Sequence

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.extras import require
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace, PoseGoal
from pathopt.experiments.benchmarks.arms.motions import robots
from pathopt.experiments.benchmarks.arms.motions.poses import short_path
from pathopt.experiments.benchmarks.arms.motions.robots import Limits
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.trajectory import Trajectory, fastest, round_corners, timed


def run(sets: Sequence[ProblemSet], track: Track) -> Table:
    note = (
        "Mean seconds of motion between the recorded joint values. Timed follows the rounded path, "
        "with no limit on jerk. Ms is the median for fastest. From a pose, the median covers "
        "inverse kinematics, planning, smoothing and fastest. Limit used and Collide are by "
        "independent code at 1 kHz, on both kinds of trajectory."
    )
    return Table("Trajectories that limit jerk", [_row(problems, track) for problems in sets], note)


def _row(problems: ProblemSet, track: Track) -> Row:
    hand, limits, rows = robots.HANDS[problems.name], robots.LIMITS[problems.name], []
    for space, start, end in track([*robots.valid_problems(problems)], "Fastest"):
        path = short_path(space, start, end)
        motion, ms = robots.timing(fastest, path, space, **limits.keywords())
        posed, in_all = robots.timing(_from_pose, space, start, space.pose_of(hand, end), limits)
        sent = [robots.commands(each) for each in (motion, posed)]
        verdicts = max(map(limits.used, sent)), sum(robots.collides(space, each) for each in sent)
        seconds = _unobstructed(start, end, limits), _on_the_path(path, space, limits)
        rows.append((*seconds, motion.duration, ms, posed.duration, in_all, *verdicts))
    least, on_path, ours, times, to_poses, whole_times, usage, collisions = np.array(rows).T
    return {
        "Robot": problems.name,
        "Problems": len(rows),
        "ruckig, no obstacles": round(least.mean(), 3),
        "Timed": round(on_path.mean(), 3),
        "Fastest": round(ours.mean(), 3),
        "÷ ruckig": round(ours.sum() / least.sum(), 3),
        "ms": round(np.median(times), 1),
        "From a pose": round(to_poses.mean(), 3),
        "ms from a pose": round(np.median(whole_times), 1),
        "Limit used": round(usage.max(), 4),
        "Collide": int(collisions.sum()),
    }


def _from_pose(space: ArmSpace, start: Vector, goal: PoseGoal, limits: Limits) -> Trajectory:
    return fastest(short_path(space, start, goal), space, **limits.keywords())


def _on_the_path(path: Matrix, space: ArmSpace, limits: Limits) -> float:
    curve, (velocity, acceleration, _) = round_corners(path, space), limits
    return timed(curve, max_velocity=velocity, max_acceleration=acceleration).duration


def _unobstructed(start: Vector, end: Vector, limits: Limits) -> float:
    ruckig, count = require("ruckig", extra="dev"), len(start)
    problem, answer = ruckig.InputParameter(count), ruckig.Trajectory(count)
    problem.current_position, problem.target_position = start.tolist(), end.tolist()
    for name, limit in limits.keywords().items():
        setattr(problem, name, np.broadcast_to(limit, count).tolist())
    ruckig.Ruckig(count).calculate(problem, answer)
    return float(answer.duration)
