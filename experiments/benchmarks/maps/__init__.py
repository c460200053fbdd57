"""Planning and smoothing on public maps, with shapely as the independent checker."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.tables import Row, Table
from pathopt.cspaces import Space
from pathopt.experiments.benchmarks import Bench, ompl_wheel
from pathopt.experiments.benchmarks.maps import exact, rerouting, scaling
from pathopt.experiments.benchmarks.maps.worlds import MapQueries, loaders
from pathopt.experiments.measurement import seconds, take_turns
from pathopt.formats import load_space
from pathopt.planners import rrt_connect
from pathopt.shortcut import smooth

_ACROSS = (-13, -23), (13, 22)  # the warehouse, from corner to corner


def run(bench: Bench) -> list[Table]:
    if bench.data is None:
        raise PathoptError("this benchmark needs --data DIR; docs/benchmarks.md gives the sources")
    worlds = loaders(bench.data, queries=2 if bench.quick else 20)
    worlds = [*worlds[:1], *worlds[-2:]] if bench.quick else worlds
    note = (
        "Mean length ÷ the optimum, from RRT-Connect paths and from a grid search's staircases. "
        f"OMPL {ompl_wheel.version() or '(not installed)'} runs simplifyMax on the RRT-Connect "
        "paths, with a Python point checker every half cell. Times are medians."
    )
    table = Table("Maps", [_measure(load()) for load in bench.track(worlds, "Smoothing")], note)
    tables, track, quick = {}, bench.track, bench.quick
    for file in bench.data.glob("**/movingai/anyangle.csv"):
        tables["exact"] = exact.run(file, 3 if quick else 50, 2 if quick else None, track)
    for file in bench.data.glob("**/nav2/warehouse.yaml"):
        tables["warehouse"] = _warehouse(file)
        tables["scaling"] = scaling.run(file, track, quick=quick)
    tables["rerouting"] = rerouting.run(bench.data, track, quick=quick)
    return [bench.save("maps", table), *bench.save_all("maps", tables)]


def _measure(world: MapQueries) -> Row:
    space = world.space
    planned = [_plan(space, ends, seed) for seed, ends in enumerate(world.ends)]
    ours = [smooth(path, space).path for path in planned]
    learned = [smooth(path, space, method="learned").path for path in planned]
    stairs = [smooth(path, space).path for path in world.staircases]
    row = {
        "Map": world.name,
        "Paths": len(planned),
        "Optimum": world.reference,
        "Planned": _ratio(world, planned),
        "pathopt": _ratio(world, ours),
        "From staircases": _ratio(world, stairs) if stairs else "",
        "learned": _ratio(world, learned),
        "Collide": sum(map(world.collides, ours + stairs + learned)),
        "ms": round(1e3 * np.median([seconds(partial(smooth, p, space)) for p in planned]), 2),
    }
    if ompl_wheel.version():
        si = ompl_wheel.point_checked(space.bounds, world.is_free, world.step)
        theirs, times = zip(*(ompl_wheel.simplified(si, path) for path in planned), strict=True)
        row["OMPL"], row["OMPL collide"] = _ratio(world, theirs), sum(map(world.collides, theirs))
        row["OMPL ms"] = round(1e3 * np.median(times), 1)
    return row


def _plan(space: Space, ends: Matrix, seed: int) -> Matrix:
    return rrt_connect(space, ends[0], ends[1], seed, max_checks=20_000_000).path


def _ratio(world: MapQueries, paths: Sequence[Matrix]) -> float:
    return round(float(np.mean(np.divide(list(map(world.space.length, paths)), world.best))), 4)


def _warehouse(file: Path) -> Table:
    space = load_space(file)
    paths = [rrt_connect(space, *_ACROSS, seed).path for seed in range(20)]
    work: dict[str, Callable[[], float]] = {
        "Load the map": partial(seconds, partial(load_space, file)),
        "Smooth a path across it": lambda: float(
            np.median([seconds(partial(smooth, path, space)) for path in paths])
        ),
    }
    rows = [{"Task": task, "ms": round(1e3 * t, 2)} for task, t in take_turns(work, 5).items()]
    return Table("The 1006×1674 warehouse", rows, "Medians, once the kernels are loaded.")
