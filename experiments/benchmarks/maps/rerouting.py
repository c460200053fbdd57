"""What rerouting gains where nothing is known: behind a callback, and on an arm."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces import CircleSpace, FunctionSpace, Space
from pathopt.experiments.benchmarks.arms import suites
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.experiments.benchmarks.callbacks import collision_finder
from pathopt.experiments.benchmarks.maps import worlds
from pathopt.planners import find_path, rrt_connect
from pathopt.shortcut import smooth

_DEFAULTS: dict[str, dict[str, Any]] = {"learned": {"method": "learned"}, "auto": {}}
_CHECKS: dict[str, dict[str, Any]] = {
    "learned, max_checks=2000": {"method": "learned", "max_checks": 2000},
    "auto, max_checks=2000": {"max_checks": 2000},
}
_SECONDS = {"auto, time_limit=0.0095": {"time_limit": 0.0095}}


def run(data: Path, track: Track, *, quick: bool) -> Table:
    rows: list[Row] = []
    for file in data.glob("**/ompl/circle_obstacles.txt"):
        world = worlds.circles(file)
        assert isinstance(world.space, CircleSpace)
        box = FunctionSpace(bounds=world.space.bounds, find_collision=collision_finder(world.space))
        ends = world.ends[: 3 if quick else None]
        cases = [(box, rrt_connect(world.space, a, b, i).path) for i, (a, b) in enumerate(ends)]
        rows += _rows(world.name, cases, _DEFAULTS | _CHECKS, world.best[: len(ends)], track)
    for folder in data.glob("arms/panda"):
        suite = suites.recorded(ProblemSet(folder, 1 if quick else 30, track))
        planned = [(c.space, find_path(c.space, *c.ends, seed=0).path) for c in suite.cases]
        rows += _rows("Panda", planned, _DEFAULTS | _SECONDS, None, track)
    note = (
        "From RRT-Connect paths. Among the circles, which are behind find_collision, Length is the "
        "mean ratio to the optimum. For the Panda it is the mean ÷ learned's. Checks are means, "
        "and times medians."
    )
    return Table("Rerouting", rows, note)


def _rows(
    name: str,
    cases: Sequence[tuple[Space, Matrix]],
    settings: Mapping[str, Mapping[str, Any]],
    best: Sequence[float] | None,
    track: Track,
) -> Iterator[Row]:
    for options in settings.values():
        for space, path in cases[:7]:  # compile
            smooth(path, space, **options)
    runs = np.array(
        [[_run(*case, options) for options in settings.values()] for case in track(cases, name)]
    )
    for setting, (lengths, checks, seconds) in zip(settings, runs.transpose(1, 2, 0), strict=True):
        ratio = np.mean(lengths / best) if best else lengths.mean() / runs[:, 0, 0].mean()
        yield {
            "World": name,
            "Method": setting,
            "Length": round(ratio, 3),
            "Checks": round(checks.mean()),
            "Most checks": round(checks.max()),
            "ms": round(1e3 * np.median(seconds), 2),
        }


def _run(space: Space, path: Matrix, options: Mapping[str, Any]) -> tuple[float, int, float]:
    started = time.perf_counter()
    result = smooth(path, space, **options)
    return result.length, result.motion_checks, time.perf_counter() - started
