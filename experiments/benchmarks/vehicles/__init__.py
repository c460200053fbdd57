"""Mobile robots: sound and complete on many queries, quick beside OMPL, and clear of the walls."""

from functools import partial

from pathopt.core.errors import PathoptError
from pathopt.core.tables import Table
from pathopt.cspaces import GridSpace
from pathopt.experiments.benchmarks import Bench
from pathopt.experiments.benchmarks.maps.worlds import load
from pathopt.experiments.benchmarks.vehicles import clearance, soundness, speed, worlds

_MAPS = ("depot", "warehouse")


def run(bench: Bench) -> list[Table]:
    files = (
        {name: next(bench.data.glob(f"**/nav2/{name}.yaml"), None) for name in _MAPS}
        if bench.data
        else {}
    )
    maps = {name: load(file) for name, file in files.items() if file}
    if len(maps) < len(_MAPS):
        raise PathoptError(
            "bench vehicles needs --data DIR with Nav2's maps; see docs/benchmarks.md"
        )
    scenes = worlds.GENERATED.copy()
    scenes.update((name, partial(_fixed, world)) for name, world in maps.items())
    track, quick = bench.track, bench.quick
    tables = {
        "soundness": soundness.run(
            {"Doors": worlds.doors} if quick else scenes, 2 if quick else 65, track
        ),
        "speed": speed.run(maps["warehouse"], 1 if quick else 40, track),
        "clearance": clearance.run(
            {"depot": maps["depot"]} if quick else maps, 2 if quick else 30, track
        ),
    }
    return bench.save_all("vehicles", tables)


def _fixed(world: GridSpace, _: object) -> worlds.Scene:
    return world, None
