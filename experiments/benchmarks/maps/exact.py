"""The exact planner beside Polyanya's recorded lengths and times, and `smooth` on its queries."""

import csv
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces import GridSpace
from pathopt.experiments.benchmarks.maps import worlds
from pathopt.experiments.benchmarks.maps.staircase import GridSearch
from pathopt.experiments.measurement import seconds
from pathopt.planners import find_path, rrt_connect, shortest_path
from pathopt.planners.plane.index import Index
from pathopt.shortcut import smooth

_COLUMNS = ("start_x", "start_y", "goal_x", "goal_y", "shortest", "polyanya_us")
_RADIUS = 0.3  # cells


def run(file: Path, queries: int, maps: int | None, track: Track) -> Table:
    with file.open(newline="") as text:
        groups = groupby(csv.DictReader(text), lambda row: row["map"])
        found = [(name, [[float(r[c]) for c in _COLUMNS] for r in rows]) for name, rows in groups]
    rows = [
        _row(name, worlds.load(file.with_name(f"{name}.map")), np.array(table[:queries]))
        for name, table in track(found[:maps], "Finding shortest paths")
    ]
    note = (
        "Error is the largest, from lengths that are recorded to six decimals. Times are medians, "
        "each the best of three as Polyanya's are; ours is a whole Python call. Smoothed is the "
        "worst length ÷ the exact one, from RRT-Connect paths and from staircases. Collide is by "
        f"shapely. The last columns are for a robot of {_RADIUS} cells' radius: on a first query "
        "in a new space, and on later ones."
    )
    return Table("Exact shortest paths", rows, note)


def _row(name: str, space: GridSpace, table: Matrix) -> Row:
    ends, (exact, recorded) = table[:, :4].reshape(-1, 2, 2), table[:, 4:].T
    plans, search = [shortest_path(space, *pair) for pair in ends], GridSearch(space)
    inputs = [rrt_connect(space, a, b, i, max_checks=None).path for i, (a, b) in enumerate(ends)]
    inputs += [search.path(*pair) for pair in ends.astype(int) @ (1, search.width)]
    smoothed = [smooth(path, space) for path in inputs]
    collides, wide = worlds.collision_judge(space), space.with_radius(_RADIUS)
    return {
        "Map": name,
        "Queries": len(ends),
        "Error": f"{np.abs([plan.length for plan in plans] - exact).max():.0e}",
        "µs": round(1e6 * _median_time(space, ends), 1),
        "Polyanya's µs": float(np.median(recorded)),
        "Index, ms": round(1e3 * seconds(partial(Index, space)), 1),
        "Smoothed": f"{np.max([r.length for r in smoothed] / np.tile(exact, 2)):.6f}",
        "Collide": sum(collides(p.path) for p in plans) + sum(collides(r.path) for r in smoothed),
        "Round, first ms": round(1e3 * _first_time(space, ends[:9]), 1),
        "Round, µs": round(1e6 * _median_time(wide, ends)),
    }


def _median_time(space: GridSpace, ends: Matrix) -> float:
    calls = [partial(shortest_path, space, start, goal) for start, goal in ends]
    return float(np.median([min(seconds(call) for _ in range(3)) for call in calls]))


def _first_time(space: GridSpace, ends: Matrix) -> float:
    calls = [partial(find_path, space.with_radius(_RADIUS), start, goal) for start, goal in ends]
    return float(np.median([seconds(call) for call in calls]))
