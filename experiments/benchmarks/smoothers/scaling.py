"""Time and memory against the number of waypoints."""

import tracemalloc
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.tables import Row, Table
from pathopt.cspaces import CircleSpace
from pathopt.experiments.benchmarks import Bench
from pathopt.experiments.measurement import seconds, take_turns
from pathopt.shortcut import smooth


def slalom(waypoints: int, discs: int) -> tuple[CircleSpace, Matrix]:
    """Make a noisy path that weaves round a row of discs, so that no shortcut is straight."""
    x = np.linspace(0, discs, waypoints)
    shake = np.random.default_rng(0).uniform(-0.02, 0.02, waypoints)
    centers = [(i + 0.5, 0.35 * (-1) ** (i + 1)) for i in range(discs)]
    space = CircleSpace(centers, 0.42, bounds=[(0, discs), (-0.7, 0.7)])
    return space, np.column_stack([x, 0.5 * np.sin(np.pi * x) + shake])


def run(sizes: Sequence[int], bench: Bench) -> Table:
    cases = bench.track(list(product((False, True), sizes)), "Growing")
    rows = [_measure(size, size // 10 if long else 10) for long, size in cases]
    table = Table("Long inputs", rows, "A shaky slalom, finer or longer. Median of three runs.")
    return bench.save("smoothers-scaling", table)


def _measure(waypoints: int, discs: int) -> Row:
    space, path = slalom(waypoints, discs)
    (time,) = take_turns(
        {0: partial(seconds, partial(smooth, path, space, method="learned"))}, rounds=3
    ).values()
    tracemalloc.start()
    result = smooth(path, space, method="learned")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {
        "Waypoints": waypoints,
        "Discs": discs,
        "Milliseconds": round(time * 1e3, 1),
        "Peak MB": round(peak / 1e6, 1),
        "Checks": result.motion_checks,
        "Length a disc, before": space.length(path) / discs,
        "after": result.length / discs,
    }
