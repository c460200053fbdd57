"""Arms: sphere models beside VAMP's recorded results, and vendors' meshes beside python-fcl."""

from pathopt.core.errors import PathoptError
from pathopt.core.tables import Table
from pathopt.experiments.benchmarks import Bench


def run(bench: Bench) -> list[Table]:
    # Imported here, because the start-up that is timed imports this package too.
    from pathopt.experiments.benchmarks.arms import (
        agreement,
        real_scenes,
        smoothing,
        speed,
        startup,
        suites,
    )
    from pathopt.experiments.benchmarks.arms.motions import cup, poses
    from pathopt.experiments.benchmarks.arms.problems import ROBOTS, ProblemSet

    if bench.data is None:
        raise PathoptError("bench arms needs --data DIR; docs/benchmarks.md lists what is in it")
    track, (each, rounds) = bench.track, (1, 1) if bench.quick else (30, 5)
    sets = [ProblemSet(bench.data / "arms" / name, each, track) for name in ROBOTS]
    robots = [*map(suites.recorded, sets), suites.generated(7 * each)]
    tables = {
        "agreement": agreement.run(sets),
        "smoothing": smoothing.run(robots, track, rounds),
        "speed": speed.run(robots, track, rounds),
        "poses": poses.run(sets, track),
        "cup": cup.run(sets, track, quick=bench.quick),
    }
    tables |= real_scenes.run(sets[ROBOTS.index("panda")], track, quick=bench.quick)
    if not bench.quick:
        tables["startup"] = startup.run({s.name: (s.urdf, s.srdf) for s in sets}, track)
    return bench.save_all("arms", tables)
