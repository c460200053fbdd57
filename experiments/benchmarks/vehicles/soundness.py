"""Many queries, each planned, smoothed, timed and judged."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, product
from typing import Any

import numpy as np

from pathopt.core.errors import DisconnectedError, NoPathError
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.experiments.benchmarks.vehicles import judge, worlds
from pathopt.experiments.benchmarks.vehicles.worlds import Query, Scene
from pathopt.planners import find_path
from pathopt.shortcut import smooth
from pathopt.trajectory import round_corners, timed

_SEED = 0  # the defaults were chosen on worlds from seed 1000
LIMITS: dict[str, Any] = {
    "max_speed": 1.0,
    "max_acceleration": 0.5,
    "max_yaw_rate": 0.8,
    "max_lateral_acceleration": 0.3,
}
_obstacles = lru_cache(4)(judge.Obstacles)


def run(
    scenes: Mapping[str, Callable[[np.random.Generator], Scene]], count: int, track: Track
) -> Table:
    cases = track(list(product(scenes, worlds.KINDS)), "Driving")
    rows = [
        {
            "World": world,
            "Vehicle": kind,
            **_row(islice(worlds.queries(scenes[world], kind, _SEED), count)),
        }
        for world, kind in cases
    ]
    note = (
        "A 1.0 × 0.6 m footprint; cars have a turning radius of 1 m. Paths and timed curves are "
        f"judged by shapely every {judge.STEP} m. Each unsolved query is given to an independent "
        "search in cells of 5 cm and 5°: Missed counts those that it solves, and Undecided those "
        "on which it gives up. Limit used is the greatest share of a limit, by finite differences."
    )
    return Table("Soundness and completeness", rows, note)


def _row(queries: Iterator[Query]) -> Row:
    found, unsolved, used = list[judge.Faults](), list[bool | None](), 0.0
    for space, ends in queries:
        obstacles = _obstacles(space.world)
        try:
            path = smooth(find_path(space, ends[0], ends[1]).path, space).path
        except NoPathError as error:
            is_proven = isinstance(error, DisconnectedError)
            unsolved.append(not is_proven and judge.lattice_solves(space, obstacles, ends))
            continue
        curve = round_corners(path, space)
        ways = judge.dense_poses(space, path), curve(np.arange(0, curve.end, judge.STEP))
        found.append(
            judge.Faults(*np.any([judge.faults(space, obstacles, way) for way in ways], axis=0))
        )
        used = max(used, judge.limit_used(timed(curve, space, **LIMITS), space, LIMITS))
    return {
        "Solved": len(found),
        "Unsolved": len(unsolved),
        "Missed": unsolved.count(True),
        "Undecided": unsolved.count(None),
        "Touch": sum(int(f.touches) for f in found),
        "Slip": sum(int(f.slips) for f in found),
        "Too tight": sum(int(f.too_tight) for f in found),
        "Limit used": round(used, 4),
    }
