"""The Panda's true meshes on MotionBenchMaker's problems, beside python-fcl's sampling."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import mean, median

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace, Shape
from pathopt.experiments.benchmarks.arms.problems import RESOLUTION, ProblemSet
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import POINTS_A_UNIT, FclJudge, along
from pathopt.experiments.benchmarks.arms.real_scenes.timing import plan_and_smooth
from pathopt.experiments.benchmarks.arms.real_scenes.vendors import VENDORS, as_mesh
from pathopt.experiments.measurement import seconds, take_turns


def run(problems: ProblemSet, track: Track, *, quick: bool) -> Table:
    arm, recorded = VENDORS["panda"].load(), list(problems.problems.values())
    kinds: dict[str, list[tuple[Sequence[Shape], Matrix]]] = {
        "boxes and cylinders": [(p.obstacles, p.ends) for p in recorded],
        "meshes": [([*map(as_mesh, p.obstacles)], p.ends) for p in recorded],
    }
    rounds = 1 if quick else 3
    rows = [{"Obstacles": kind, **_row(arm, kinds[kind], track, rounds)} for kind in kinds]
    note = (
        "Problems count if their ends are free for the meshes. ms is the median from the "
        f"obstacles to a smoothed path, on a new space each time, over {rounds} seeds. Paths are "
        f"judged at {POINTS_A_UNIT} points a unit. The last columns are median µs a unit of the "
        "smoothed paths, which graze obstacles: our proof, and python-fcl at 32 points. It is "
        "given the links' poses, and only the pairs whose bounding spheres meet."
    )
    return Table("The Panda's meshes", rows, note)


def _row(
    arm: ArmSpace, cases: Sequence[tuple[Sequence[Shape], Matrix]], track: Track, rounds: int
) -> Row:
    free = [(shapes, ends) for shapes, ends in cases if arm.with_scene(shapes).valid(ends).all()]
    times, lengths, collisions, checks = [], [], 0, []
    for shapes, (start, goal) in track(free, "Planning for the Panda's meshes"):
        with suppress(NoPathError):
            build = partial(arm.with_scene, shapes)
            path, taken = plan_and_smooth(build, start, goal, rounds=rounds)
            judge = FclJudge(build())
            times.append(taken)
            lengths.append(arm.length(path))
            collisions += judge.collides(path)
            checks.append(_time_checks(judge, path, rounds))
    ours, theirs = np.median(checks, axis=0) * 1e6
    return {
        "Solved": f"{len(times)} of {len(free)}",
        "ms": round(1e3 * median(times), 1),
        "Length": round(mean(lengths), 2),
        "Collide": collisions,
        "pathopt": round(ours, 1),
        "python-fcl": round(theirs),
        "Ratio": round(theirs / ours),
    }


def _time_checks(judge: FclJudge, path: Matrix, rounds: int) -> list[float]:
    poses = judge.poses(along(judge.space, path, 1 / RESOLUTION))
    checks = {
        "ours": partial(seconds, partial(judge.space.motions_valid, path[:-1], path[1:])),
        "theirs": partial(seconds, lambda: [*map(judge.touches, poses)]),
    }
    return [taken / judge.space.length(path) for taken in take_turns(checks, rounds).values()]
