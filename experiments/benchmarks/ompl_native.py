"""OMPL's C++ library as a peer, where it and a compiler are installed (Debian: libompl-dev)."""

import functools
import hashlib
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pathopt.core import cache
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.files import make_folder, replacing
from pathopt.cspaces import CircleSpace
from pathopt.experiments.measurement import Measured

_SOURCE = Path(__file__).with_name("ompl_driver.cpp")


@functools.cache
def version() -> str | None:
    if not (shutil.which("pkg-config") and shutil.which("c++")):
        return None
    return _pkg_config("--modversion").strip() or None


def run(task: str, space: CircleSpace, paths: Sequence[Matrix]) -> Measured:
    """Run `simplifyMax` on each path, or the planner named by `task` between each path's ends."""
    words = [task, *space.bounds.flat, len(space.radii)]
    words += [*np.column_stack([space.centers, space.radii]).flat, len(paths)]
    for path in paths:
        words += [len(path), *path.flat]
    return Measured(*run_program(_SOURCE, words, f"-DDIMENSION={space.dimension}").T)


def run_program(source: Path, words: Sequence[object], *defines: str) -> Matrix:
    """Build a program against OMPL, give it these words, and read the table that it prints."""
    output = _call([_built(source, defines)], " ".join(map(str, words)))
    return np.loadtxt(output.splitlines(), ndmin=2)


def _built(source: Path, defines: Sequence[str]) -> Path:
    digest = hashlib.sha256(source.read_bytes() + repr((version(), defines)).encode()).hexdigest()
    program = make_folder(cache.folder()) / f"{source.stem}-{digest[:12]}"
    if not program.exists():
        flags = ["-std=c++17", "-O3", "-march=native", *defines, "-pthread"]
        flags += _pkg_config("--cflags-only-I", "--libs-only-L").split()
        with replacing(program) as draft:
            _call(["c++", source, *flags, "-lompl", "-o", draft])
    return program


def _pkg_config(*flags: str) -> str:
    return subprocess.run(["pkg-config", *flags, "ompl"], capture_output=True, text=True).stdout


def _call(command: Sequence[str | Path], text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode:
        raise PathoptError(f"OMPL's C++ driver failed: {done.stderr[-500:]}")
    return done.stdout
