"""From a new process to the result of the README's example, beside importing numba."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from pathopt.core.tables import Row, Table
from pathopt.core.workers import cores
from pathopt.experiments.benchmarks import Bench
from pathopt.experiments.measurement import seconds

EXAMPLE = """\
from pathopt import smooth
from pathopt.cspaces import FunctionSpace

space = FunctionSpace(bounds=[(0, 10), (0, 10)], is_valid=lambda q: ((q - 5) ** 2).sum() > 4)
result = smooth([(1, 1), (1, 9), (9, 9)], space)
print(result.length, result.state_checks)
"""

_PEER, _COLD, _WARM = "import numba", "The example, with an empty cache", "The example, again"
_WARM_RUNS = 3  # after each cold one


def run(bench: Bench) -> list[Table]:
    times: dict[str, list[float]] = {_PEER: [], _COLD: [], _WARM: []}
    for _ in bench.track(range(1 if bench.quick else 5), "Starting"):
        with tempfile.TemporaryDirectory() as cache:
            for name in (_COLD, *[_WARM] * _WARM_RUNS):
                times[_PEER].append(_time(_PEER, Path(cache)))
                times[name].append(_time(EXAMPLE, Path(cache)))
    peer = median(times[_PEER])
    rows: list[Row] = [
        {"Program": name, "Seconds": round(median(each), 3), "Ratio": round(median(each) / peer, 2)}
        for name, each in times.items()
    ]
    note = f"Medians of interleaved runs on {cores()} cores, from starting Python until it exits."
    return [bench.save("startup", Table("Start-up", rows, note))]


def _time(program: str, cache: Path) -> float:
    environment = {**os.environ, "PATHOPT_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", program]
    return seconds(
        partial(subprocess.run, command, env=environment, check=True, capture_output=True)
    )
