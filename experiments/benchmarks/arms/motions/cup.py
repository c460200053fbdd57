"""An arm carries a cup from one bookcase to another, with and without `Upright`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import NoPathError, PathoptError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace, Box, Cylinder, PoseGoal, Shape, Upright, pose
from pathopt.experiments.benchmarks.arms.motions import robots
from pathopt.experiments.benchmarks.arms.motions.poses import short_path
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import FclJudge, along
from pathopt.planners import inverse_kinematics
from pathopt.trajectory import fastest

_TOLERANCES = (0.1, 0.02)
_BOARDS, _HEIGHTS = (0.05, 0.38, 0.71, 1.04), (0.2, 0.53, 0.84)  # above the arm's base
_BASE = {"panda": 0.0, "ur5": 0.9144}
# The axes of each hand that point up and away from the arm, when it holds a cup.
_AXES = {"panda": ((1, 0, 0), (0, 0, 1)), "ur5": ((0, 1, 0), (0, 0, 1))}
_POINTS_A_UNIT, _MOST_SCENES = 640, 1000


def run(sets: Sequence[ProblemSet], track: Track, *, quick: bool) -> Table:
    cases = [(problems, tolerance) for problems in sets for tolerance in _TOLERANCES]
    rows = [_row(*case, 1 if quick else 50) for case in track(cases, "Carrying a cup")]
    note = (
        "The goal is a pose. Ms is the median to plan and smooth. Tilts are the worst, in radians: "
        "along the path and the trajectory from fastest, and along a path planned with no "
        "constraint. python-fcl judges the trajectories."
    )
    return Table("A cup between shelves", rows, note)


def _row(problems: ProblemSet, tolerance: float, count: int) -> Row:
    hand, up, rows = robots.HANDS[problems.name], _AXES[problems.name][0], []

    def tilt(space: ArmSpace, points: Matrix) -> float:
        heights = (space.link_poses(points)[hand][:, :3, :3] @ up)[:, 2]
        return float(np.arccos(heights.clip(-1, 1)).max())

    for free, start, goal in islice(_jobs(problems), count):
        space = free.with_constraint(Upright(hand, up, (0, 0, 1), tolerance))
        with suppress(NoPathError):
            path, ms = robots.timing(short_path, space, start, goal)
            motion = robots.commands(
                fastest(path, space, **robots.LIMITS[problems.name].keywords())
            )
            kept = tilt(space, np.vstack([along(space, path, _POINTS_A_UNIT), motion]))
            plain = tilt(free, along(free, short_path(free, start, goal), _POINTS_A_UNIT))
            rows.append((ms, kept, plain, FclJudge(space).collisions(motion[::4]).any()))
    times, tilts, plain_tilts, collisions = np.array(rows).T
    return {
        "Robot": problems.name,
        "Tolerance": tolerance,
        "Solved": f"{len(rows)} of {count}",
        "ms": round(np.median(times), 1),
        "Tilt": round(tilts.max(), 4),
        "Tilt without": round(plain_tilts.max(), 2),
        "Collide": int(collisions.sum()),
    }


def _jobs(problems: ProblemSet) -> Iterator[tuple[ArmSpace, Vector, PoseGoal]]:
    """Scenes in which the hand can reach both places."""
    name, rng = problems.name, np.random.default_rng(0)
    hand, (up, forward) = robots.HANDS[name], _AXES[name]
    held = Rotation.align_vectors([(0, 0, 1), (1, 0, 0)], [up, forward])[0]
    cup = Cylinder(0.03, 0.1, position=np.multiply(forward, 0.14), orientation=held.inv().as_quat())
    arm = ArmSpace(problems.robot, ignore_pairs=problems.ignored)
    fingers = [link for link in arm.robot.links if "finger" in link or "knuckle" in link]
    arm = arm.attach(hand, cup, touching=fingers)
    for _ in range(_MOST_SCENES):
        turns = Rotation.from_euler("z", [[-0.5], [rng.uniform(0.5, 1.5)]])
        space = arm.with_scene(
            [board for i in (0, 1) for board in _bookcase(turns[i], _BASE[name])]
        )
        places = [(0.6, rng.uniform(-0.2, 0.2), _BASE[name] + rng.choice(_HEIGHTS)) for _ in (0, 1)]
        first, last = map(PoseGoal, (hand, hand), turns.apply(places), (turns * held).as_quat())
        with suppress(PathoptError):
            starts, _ends = (inverse_kinematics(space, goal) for goal in (first, last))
            yield space, starts[0], last


def _bookcase(turn: Rotation, floor: float) -> list[Shape]:
    boards = (Box((0.35, 0.7, 0.02), position=(0.75, 0, floor + z)) for z in _BOARDS)
    return [board.moved(pose(orientation=turn.as_quat())) for board in boards]
