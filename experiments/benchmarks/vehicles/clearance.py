"""A round robot under `Clearance`: its cost beside fast marching's optimum, and its time."""

import importlib.util
import time
from collections.abc import Mapping

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces import GridSpace
from pathopt.experiments.benchmarks.vehicles.judge import Obstacles
from pathopt.experiments.benchmarks.vehicles.marching import Marching, cost_by_shapely
from pathopt.planners import shortest_path
from pathopt.shortcut import Clearance, smooth

_COST, _RADIUS = Clearance(distance=0.5, weight=3), 0.3


def run(maps: Mapping[str, GridSpace], count: int, track: Track) -> Table:
    title = "Keeping clear"
    if not importlib.util.find_spec("skfmm"):
        return Table(title, [], "Needs scikit-fmm, which is in the dev extra.")
    rows = [
        {"Map": name, **_row(maps[name].with_radius(_RADIUS), count)}
        for name in track(list(maps), title)
    ]
    note = (
        f"{_COST}, for a radius of {_RADIUS} m, from the shortest path between random points. Cost "
        "is integrated by shapely, ÷ that of second-order fast marching on the map's cells. Times "
        "are of smooth: the first is on a new space, and the others are medians."
    )
    return Table(title, rows, note)


def _row(space: GridSpace, count: int) -> Row:
    marching, obstacles, rng = Marching(space, _COST), Obstacles(space), np.random.default_rng(0)
    clear = np.argwhere(marching.gaps > _COST.distance + 5 * space.resolution)[:, ::-1]
    runs: list[tuple[float, float]] = []
    while len(runs) < count:
        nodes: Matrix = clear[rng.choice(len(clear), 2, replace=False)].astype(float)
        if 1 < (least := marching.least_cost(nodes)) < np.inf:
            path = shortest_path(space, *space.to_world(nodes)).path
            if not runs:
                smooth(path, space.with_radius(_RADIUS), cost=_COST)  # compile
            started = time.perf_counter()
            result = smooth(path, space, cost=_COST)
            seconds = time.perf_counter() - started
            runs.append(
                (seconds, cost_by_shapely(result.path, obstacles.shape, _RADIUS, _COST) / least)
            )
    times, ratios = np.transpose(runs)
    return {
        "Queries": count,
        "Mean cost": round(ratios.mean(), 4),
        "Worst": round(ratios.max(), 4),
        "First ms": round(1e3 * times[0], 1),
        "ms": round(1e3 * np.median(times), 1),
    }
