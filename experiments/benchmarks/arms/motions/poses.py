"""Planning to the hand's pose at each recorded goal, beside planning to its joint values."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces import Space
from pathopt.cspaces.arms import PoseGoal
from pathopt.experiments.benchmarks.arms import judge
from pathopt.experiments.benchmarks.arms.motions import robots
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.planners import find_path
from pathopt.shortcut import smooth


def run(sets: Sequence[ProblemSet], track: Track) -> Table:
    note = (
        "Each path is planned and smoothed with the defaults, and ms is the median for both. "
        "Length is the mean, over that of the paths to the recorded joint values. The errors are "
        "the worst."
    )
    return Table("Pose goals", [_row(problems, track) for problems in sets], note)


def short_path(space: Space, start: Vector, goal: PoseGoal | Vector) -> Matrix:
    pose = goal if isinstance(goal, PoseGoal) else None
    return smooth(find_path(space, start, goal).path, space, goal=pose).path


def _row(problems: ProblemSet, track: Track) -> Row:
    hand, cases, rows = robots.HANDS[problems.name], [*robots.valid_problems(problems)], []
    for space, start, end in track(cases, "Pose goals"):
        with suppress(NoPathError):
            path, ms = robots.timing(short_path, space, start, space.pose_of(hand, end))
            lengths = space.length(path), space.length(short_path(space, start, end))
            errors = robots.pose_errors(space, hand, path[-1], end)
            rows.append((ms, *lengths, *errors, judge.collides(space, path)))
    times, to_poses, to_values, metres, radians, collisions = np.array(rows).T
    return {
        "Robot": problems.name,
        "Solved": f"{len(rows)} of {len(cases)}",
        "Length": round(to_poses.sum() / to_values.sum(), 3),
        "ms": round(np.median(times), 1),
        "Error, mm": round(1e3 * metres.max(), 3),
        "Error, mrad": round(1e3 * radians.max(), 3),
        "Collide": int(collisions.sum()),
    }
