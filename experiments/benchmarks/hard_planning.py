"""RRT-Connect where it is weak: out of a trap, and with two arms. Beside OMPL's."""

import math
import time
from collections.abc import Sequence
from itertools import islice

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces import CircleSpace, Space
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks import ompl_native, ompl_wheel
from pathopt.experiments.benchmarks.arms import dual, peer
from pathopt.experiments.measurement import Measured
from pathopt.planners import find_path

_SEED = 0  # the planner's constants were chosen on problems from seed 1000
_SECONDS = 0.99  # as OMPL is given
Problem = tuple[Space, Matrix]


def run(count: int, track: Track) -> Table:
    rng = np.random.default_rng(_SEED)
    sets: dict[str, Sequence[Problem]] = {
        "A trap in 3-D": [_trap(rng, 3, 1500, 0.15, 0.03) for _ in range(count)],
        "A trap in 5-D": [_trap(rng, 5, 6000, 0.4, 0.08) for _ in range(count)],
        "Two arms, 14 joints": list(islice(dual.problems(_SEED), count)),
    }
    rows = [row for name, problems in sets.items() for row in _rows(name, problems, track)]
    note = (
        "Medians, with a second for each problem. OMPL runs in C++ on the traps. For the arms it "
        "calls our kernel through Python, so compare the checks there."
    )
    return Table("Hard problems", rows, note)


def _trap(
    rng: np.random.Generator, dimension: int, balls: int, radius: float, hole: float
) -> Problem:
    """A shell of balls with one hole in it, round the start."""
    directions = rng.normal(size=(balls + 1, dimension))
    opening, *_ = centers = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    centers = centers[np.linalg.norm(centers - opening, axis=1) > radius + hole]
    space = CircleSpace(centers, radius, bounds=[(-3, 3)] * dimension)
    return space, np.array([np.zeros(dimension), np.full(dimension, 2.0)])


def _rows(name: str, problems: Sequence[Problem], track: Track) -> list[Row]:
    _ours(*problems[0])  # compile
    runs = [(_ours(*problem), _ompls(*problem)) for problem in track(problems, name)]
    return [
        {
            "Problem": name,
            "Planner": planner,
            "Solved": f"{np.isfinite(lengths).sum()} of {len(problems)}",
            "ms": round(1e3 * np.median(seconds), 2),
            "Checks": round(np.median(checks)) if np.isfinite(np.median(checks)) else "",
        }
        for planner, (seconds, checks, lengths) in zip(
            ("pathopt", "OMPL"), np.transpose(runs, (1, 2, 0)), strict=True
        )
        if not np.isnan(seconds).all()
    ]


def _ours(space: Space, ends: Matrix) -> tuple[float, float, float]:
    started = time.perf_counter()
    try:
        plan = find_path(space, ends[0], ends[1], time_limit=_SECONDS)
    except NoPathError:
        return _SECONDS, math.inf, math.nan
    return time.perf_counter() - started, plan.motion_checks, plan.length


def _ompls(space: Space, ends: Matrix) -> tuple[float, ...]:
    found = Measured(*np.full((3, 1), np.nan))
    if isinstance(space, CircleSpace) and ompl_native.version():
        found = ompl_native.run("RRTConnect", space, [ends])
    elif isinstance(space, ArmSpace) and ompl_wheel.version():
        found = ompl_wheel.Peer(space.bounds, peer.finder(space)).plan("RRTConnect", [ends])
    return tuple(float(column[0]) for column in found)
