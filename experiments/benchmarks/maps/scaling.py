"""The exact planner's time and memory, at ten times the cells or the obstacles."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces import CircleSpace, GridSpace, PolygonSpace, Space
from pathopt.experiments.benchmarks.maps import worlds
from pathopt.experiments.measurement import seconds
from pathopt.planners import shortest_path
from pathopt.planners.plane.index import Index, index_of
from pathopt.planners.plane.search import FOUND

_QUERIES = 21
_FEW = 2000  # obstacles


def run(warehouse: Path, track: Track, *, quick: bool) -> Table:
    kinds: dict[str, Callable[[int], Space]] = {
        "The warehouse": partial(_tiled, warehouse, 0.0),
        "The warehouse, for a radius of 0.3 m": partial(_tiled, warehouse, 0.3),
        f"{_FEW} triangles": _triangles,
        f"{_FEW} discs": _discs,
    }
    cases = [(name, times) for name in kinds for times in ((1,) if quick else (1, 10))]
    rows = [_row(name, times, kinds[name](times)) for name, times in track(cases, "Indexing")]
    note = (
        "The warehouse has 1006×1674 cells, and is tiled with its walls opened. Memory is the peak "
        f"while indexing and answering {_QUERIES} random queries. Their times are medians."
    )
    return Table("Scaling of the exact planner", rows, note)


def _row(name: str, times: int, space: Space) -> Row:
    points = space.sample(np.random.default_rng(1), 20 * _QUERIES)
    ends = points[space.valid(points)][: 2 * _QUERIES].reshape(-1, 2, 2)
    Index(space).solve(ends[0, 0], ends[0, 1], None)  # compile
    indexing = np.median([seconds(partial(Index, space)) for _ in range(3)])
    tracemalloc.start()
    index = Index(space)
    for start, goal in ends:
        index.solve(start, goal, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    joined = [(a, b) for a, b in ends if index.solve(a, b, None)[0] == FOUND]
    index_of(space)
    first, again = (
        np.median([seconds(partial(shortest_path, space, *pair)) for pair in joined])
        for _ in range(2)
    )
    return {
        "World": name,
        "Times": times,
        "Index, ms": round(1e3 * indexing, 1),
        "MB": round(peak / 1e6, 1),
        "Query, ms": round(1e3 * first, 3),
        "Again, ms": round(1e3 * again, 3),
    }


def _tiled(file: Path, radius: float, times: int) -> Space:
    one = worlds.load(file)
    cells = one.occupied.copy()
    if times > 1:  # a cross of aisles joins the tiles
        for lines in (cells, cells.T):
            lines[len(lines) // 2 : len(lines) // 2 + round(1 / one.resolution)] = False
        cells = np.tile(cells, (2, times // 2))
    return GridSpace(cells, resolution=one.resolution, robot_radius=radius)


def _triangles(times: int) -> Space:
    rng, side = np.random.default_rng(0), 3 * (_FEW * times) ** 0.5
    corners = rng.uniform(0, side, (_FEW * times, 1, 2)) + rng.normal(size=(_FEW * times, 3, 2))
    return PolygonSpace(shapely.polygons(corners), bounds=[(0, side)] * 2)


def _discs(times: int) -> Space:
    rng, side = np.random.default_rng(0), 3 * (_FEW * times) ** 0.5
    centers, radii = rng.uniform(0, side, (_FEW * times, 2)), rng.uniform(0.3, 1.2, _FEW * times)
    return CircleSpace(centers, radii, bounds=[(0, side)] * 2)
