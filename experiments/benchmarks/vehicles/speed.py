"""Across the warehouse: the time to plan and smooth, and the length beside OMPL's planners."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt

from pathopt.core.arrays import Matrix
from pathopt.core.errors import NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces import GridSpace, VehicleSpace
from pathopt.experiments.benchmarks import ompl_native
from pathopt.experiments.benchmarks.vehicles import worlds
from pathopt.planners import find_path
from pathopt.shortcut import smooth

_SOURCE = Path(__file__).with_name("ompl_cars.cpp")
_ACROSS = 0.6  # of the map's longer side: the least distance between the ends
_MORE_TIME = 10  # that OMPL gets


def run(world: GridSpace, count: int, track: Track) -> Table:
    rows = [
        row for kind in track(list(worlds.KINDS), "Crossing") for row in _rows(world, kind, count)
    ]
    note = (
        f"Ends are at least {_ACROSS:.0%} of the map's length apart. Times are of find_path and "
        f"smooth together. OMPL {ompl_native.version() or '(not installed in C++)'} gets "
        f"{_MORE_TIME} times ours on each query, and then runs simplifyMax. It pays nothing for "
        "reversing, and samples its motions every 5 cm. Ratios are of lengths, ours ÷ OMPL's, "
        "where it has a path."
    )
    return Table("Across the warehouse", rows, note)


def _rows(world: GridSpace, kind: str, count: int) -> Iterator[Row]:
    space = VehicleSpace(world, footprint=worlds.FOOTPRINT, **worlds.KINDS[kind])
    ends, seconds, lengths = _solved(space, count)
    yield {
        "Vehicle": kind,
        "Planner": "pathopt",
        "Solved": len(ends),
        "ms": round(1e3 * np.median(seconds), 1),
        "Most ms": round(1e3 * seconds.max()),
    }
    for planner in ("RRTstar", "BITstar") if space.turning_radius and ompl_native.version() else ():
        taken, theirs = _ompl(planner, space, ends, _MORE_TIME * seconds).T
        ratios = (lengths / theirs)[np.isfinite(theirs)]
        row: dict[str, object] = {
            "Vehicle": kind,
            "Planner": planner,
            "Solved": len(ratios),
            "Aborted": int(np.isnan(theirs).sum()),
            "ms": round(1e3 * np.nanmedian(taken), 1),
        }
        if len(ratios):
            row |= {"Mean ratio": round(ratios.mean(), 3), "Worst": round(ratios.max(), 3)}
            row["Ours longer"] = int((ratios > 1).sum())
        yield row


def _solved(space: VehicleSpace, count: int) -> tuple[Matrix, Matrix, Matrix]:
    """Queries that have a path, after one that is not counted, with our times and lengths."""
    rng, found = np.random.default_rng(0), list[tuple[Matrix, float, float]]()
    while len(found) <= count:
        ends = space.sample(rng, 2)
        if (
            space.valid(ends).all()
            and np.linalg.norm(ends[0, :2] - ends[1, :2]) > _ACROSS * space.world.extent
        ):
            started = time.perf_counter()
            try:
                length = smooth(find_path(space, ends[0], ends[1]).path, space).length
            except NoPathError:
                continue
            found.append((ends, time.perf_counter() - started, length))
    ends, seconds, lengths = map(np.array, zip(*found[1:], strict=True))
    return ends, seconds, lengths


def _ompl(planner: str, space: VehicleSpace, ends: Matrix, seconds: Matrix) -> Matrix:
    """The seconds and the length for each query."""
    world = space.world
    assert isinstance(world, GridSpace)
    gaps = distance_transform_edt(~world.occupied).clip(max=255).astype(int)
    words = [planner, int(space.reverse), space.turning_radius, *np.ptp(space.footprint, axis=0)]
    words += [*world.origin[:2], world.resolution, *gaps.shape, *gaps.ravel().tolist(), len(ends)]
    words += np.column_stack([ends.reshape(-1, 6), seconds]).ravel().tolist()
    return ompl_native.run_program(_SOURCE, words)
