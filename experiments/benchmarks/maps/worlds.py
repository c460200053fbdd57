"""The public maps, their queries, and shapely's view of their obstacles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces import CircleSpace, GridSpace, Space
from pathopt.experiments.benchmarks.maps.staircase import GridSearch
from pathopt.experiments.tangents import TangentGraph
from pathopt.formats import load_space


@dataclass(frozen=True, eq=False)
class MapQueries:
    """A map with its queries, their optima, and checkers that do not use pathopt's kernels."""

    name: str
    space: Space
    ends: Sequence[Matrix]  # start and goal of each query
    best: Sequence[float]  # the optimum's length, of the kind that `reference` names
    reference: str
    staircases: Sequence[Matrix]
    is_free: Callable[[float, float], bool]  # for OMPL
    step: float  # between OMPL's samples
    collides: Callable[[Matrix], bool]


def loaders(data: Path, queries: int) -> list[Callable[[], MapQueries]]:
    folder = data / "maps" if (data / "maps").is_dir() else data
    found: list[Callable[[], MapQueries]] = []
    found += [partial(_arena, file) for file in folder.glob("movingai/arena.anyangle.csv")]
    found += [partial(_moving_ai, f, queries) for f in sorted(folder.glob("movingai/*.map"))]
    found += [partial(_ros, file, queries) for file in sorted(folder.glob("*/*.yaml"))]
    found += [partial(circles, file) for file in folder.glob("ompl/circle_obstacles.txt")]
    if not found:
        raise PathoptError(f"found no maps in {folder}; docs/benchmarks.md gives the layout")
    return found


def _arena(file: Path) -> MapQueries:
    rows = np.loadtxt(file, delimiter=",", skiprows=1)
    ends = list(rows[:, :4].reshape(-1, 2, 2))
    return _grid("arena", load(file.with_name("arena.map")), ends, rows[:, 4], "any-angle", [])


def _moving_ai(file: Path, queries: int) -> MapQueries:
    """Take queries evenly, from the shortest in the map's scenario file to the longest."""
    space, scenario = load(file), next(file.parent.glob(f"{file.stem}*.scen"))
    rows = np.loadtxt(scenario, skiprows=1, usecols=range(4, 9))
    rows = rows[rows[:, 4].argsort(kind="stable")]
    rows = rows[((np.arange(queries) + 0.5) / queries * len(rows)).astype(int)]
    search = GridSearch(space)
    cells = rows[:, :4].reshape(-1, 2, 2).astype(int) @ (1, search.width)
    stairs = [search.path(*pair) for pair in cells]
    return _grid(file.stem, space, [p[[0, -1]] for p in stairs], rows[:, 4], "8-connected", stairs)


def _ros(file: Path, queries: int) -> MapQueries:
    space = load(file)
    if space.occupied.all():  # a speed mask has no free cells
        space = load(file, unknown="free")
    search, rng = GridSearch(space), np.random.default_rng(0)
    region = search.largest_region()
    stairs = [search.path(*rng.choice(region, 2, replace=False)) for _ in range(queries)]
    best = [space.length(path) for path in stairs]
    return _grid(file.stem, space, [p[[0, -1]] for p in stairs], best, "8-connected", stairs)


def load(file: Path, unknown: str = "blocked") -> GridSpace:
    space = load_space(file, unknown=unknown)
    assert isinstance(space, GridSpace)
    return space


def _grid(
    name: str, space: GridSpace, ends: list[Matrix], best: Any, reference: str, stairs: list[Matrix]
) -> MapQueries:
    cells = np.pad(space.occupied, 1, constant_values=True)
    (x0, y0, yaw), blocked, side = space.origin.tolist(), cells.tolist(), space.resolution
    cos, sin = math.cos(yaw) / side, math.sin(yaw) / side

    def is_free(x: float, y: float) -> bool:
        column, row = 1 + (x - x0) * cos + (y - y0) * sin, 1 + (y - y0) * cos - (x - x0) * sin
        inside = 0 <= row < len(blocked) and 0 <= column < len(blocked[0])
        return inside and not blocked[int(row)][int(column)]

    collides = collision_judge(space)
    return MapQueries(name, space, ends, list(best), reference, stairs, is_free, side / 2, collides)


def collision_judge(space: GridSpace) -> Callable[[Matrix], bool]:
    """Does a path enter a cell, by shapely? It judges in cells, with corners put on the grid."""
    cells = np.pad(space.occupied, 1, constant_values=True)
    row, column = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
    runs = shapely.box(column[::2] - 1, row[::2] - 1, column[1::2] - 1, row[::2])
    solids = shapely.get_parts(shapely.union_all(runs))
    tree = shapely.STRtree(solids)
    cos, sin = math.cos(space.origin[2]), math.sin(space.origin[2])

    def collides(path: Matrix) -> bool:
        points = (path - space.origin[:2]) @ [(cos, -sin), (sin, cos)] / space.resolution
        line = shapely.LineString(
            np.where(abs(points - points.round()) < 1e-11, points.round(), points)
        )
        return not shapely.touches(line, solids[tree.query(line, "intersects")]).all()

    return collides


def circles(file: Path) -> MapQueries:
    discs = np.loadtxt(file, skiprows=2, usecols=(1, 2, 3))
    centers, radii = discs[:, :2], discs[:, 2]
    lows, highs = (centers - radii[:, None]).min(axis=0), (centers + radii[:, None]).max(axis=0)
    space = CircleSpace(centers, radii, bounds=np.column_stack([lows, highs]))
    ends = list(np.loadtxt(file.with_name("circle_queries.txt"), usecols=(2, 3)).reshape(-1, 2, 2))
    graph, points = TangentGraph(space), shapely.points(centers)
    return MapQueries(
        "OMPL's circles",
        space,
        ends,
        [graph.shortest(*pair) for pair in ends],
        "exact",
        [],
        lambda x, y: bool((np.hypot(centers[:, 0] - x, centers[:, 1] - y) >= radii).all()),
        0.002 * space.diagonal,  # as in OMPL's own tests
        lambda path: bool((shapely.distance(shapely.LineString(path), points) < radii).any()),
    )
