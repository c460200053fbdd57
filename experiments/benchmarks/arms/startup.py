"""From a new process to a smoothed path, with and without the cache.

Run as a program, this is that process: it takes a URDF and an SRDF, or nothing for Porter.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from pathopt.core.progress import Track
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks.arms.porter import porter
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.experiments.benchmarks.timing import seconds, take_turns
from pathopt.experiments.examples import heron
from pathopt.experiments.report import Row, Table
from pathopt.formats import load_robot
from pathopt.shortcut import smooth


def run(sets: Sequence[ProblemSet], track: Track) -> Table:
    robots = {"heron": (heron.URDF, heron.SRDF), **{s.name: (s.urdf, s.srdf) for s in sets}}
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as cache:
        for name, files in track([*robots.items(), ("porter", ())], "Compiling"):
            start = partial(seconds, partial(_start, files, cache))
            first, cached = start(), take_turns({name: start}, rounds=3)[name]
            rows.append({"Robot": name, "First": round(first, 1), "Cached": round(cached, 2)})
    note = (
        "Seconds for a whole process: import, read the robot, check and smooth. The first robot "
        "finds the cache empty, so it also compiles all that the others share."
    )
    return Table("Start-up", rows, note)


def _start(files: Sequence[Path], cache: str) -> None:
    environment = {**os.environ, "PATHOPT_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-m", __name__, *files], env=environment, check=True)


def _work(files: Sequence[str]) -> None:
    space = ArmSpace(load_robot(files[0], srdf=files[1]) if files else porter())
    path = space.sample(np.random.default_rng(0), 3)
    space.valid(path)
    smooth(path, space, assume_valid=True)


if __name__ == "__main__":
    _work(sys.argv[1:])
