"""Vendors' arms: our verdicts and smoothed paths as python-fcl judges them, and the time to load.

Run as a program, it loads the arm that it is given, and prints how long that took.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from statistics import median

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import POINTS_A_UNIT, FclJudge
from pathopt.experiments.benchmarks.arms.real_scenes.timing import plan_and_smooth
from pathopt.experiments.benchmarks.arms.real_scenes.vendors import VENDORS, Vendor, cluttered
from pathopt.experiments.measurement import in_new_process, seconds

_SPARE = 0.001  # metres
_SCENES, _CONFIGURATIONS, _PATHS = 10, 1000, 2  # cluttered scenes, and the rest for each
_WARM_UP = Vendor("z1_description/urdf/z1.urdf", None, {})


def run(track: Track, *, quick: bool) -> Table:
    names = list(VENDORS)[: 1 if quick else None]
    loads = {} if quick else _times_to_load(track)
    rows = [
        {**row, "Load (s)": loads.get(name, "")}
        for name in track(names, "Judging vendors' arms")
        for row in _rows(name, 1 if quick else _SCENES)
    ]
    note = (
        f"Configurations are uniform, {_CONFIGURATIONS:,} in each scene. Missed: we pass it, and "
        "python-fcl finds a collision. Refused: we fail it, and it has 1 mm to spare. Paths join "
        f"free configurations that do not see each other, and are judged at {POINTS_A_UNIT} points "
        "a unit; ms is the median to plan and smooth. Load is from files to a first check, with "
        "nothing cached for that robot."
    )
    return Table("Vendors' arms", rows, note)


def _rows(name: str, scenes: int) -> Iterator[Row]:
    arm, rng = VENDORS[name].load(), np.random.default_rng(0)
    kinds = {"empty": [arm] * scenes, "cluttered": [cluttered(arm, rng) for _ in range(scenes)]}
    for kind, spaces in kinds.items():
        counts, times = np.zeros(4, int), list[float]()
        for space in spaces:
            judge, points = FclJudge(space), space.sample(rng, _CONFIGURATIONS)
            free, collides = space.valid(points), judge.collisions(points)
            refused = sum(judge.least_gap(q, _SPARE) >= _SPARE for q in points[~free & ~collides])
            runs = list(_paths(space, points[free]))
            faults = sum(judge.collides(path) for path, _ in runs)
            counts += free.sum(), (free & collides).sum(), refused, faults
            times += [taken for _, taken in runs]
        row = {"Robot": name, "Scene": kind, "Configurations": scenes * _CONFIGURATIONS}
        row |= dict(zip(("Free", "Missed", "Refused", "Collide"), counts.tolist(), strict=True))
        yield row | {"Paths": len(times), "ms": round(1e3 * median(times), 1)}


def _paths(space: ArmSpace, free: Matrix) -> Iterator[tuple[Matrix, float]]:
    starts, goals = free[:-1], free[1:]
    for i in np.flatnonzero(~space.motions_valid(starts, goals))[:_PATHS]:
        with suppress(NoPathError):
            yield plan_and_smooth(lambda: space, starts[i], goals[i], rounds=1)


def _times_to_load(track: Track) -> dict[str, float]:
    """Another robot goes first, to compile what all robots share."""
    with tempfile.TemporaryDirectory() as cache:
        options = {"env": {**os.environ, "PATHOPT_CACHE_DIR": cache}}
        in_new_process(__name__, "", **options)
        names = track(list(VENDORS), "Loading vendors' arms")
        return {name: round(in_new_process(__name__, name, **options), 1) for name in names}


def _load(name: str) -> None:
    space = VENDORS.get(name, _WARM_UP).load()
    space.valid(np.zeros(space.dimension))


if __name__ == "__main__":
    print(seconds(lambda: _load(sys.argv[1])))
