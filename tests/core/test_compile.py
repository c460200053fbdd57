import os
import shutil
import subprocess
import sys
from pathlib import Path

import pathopt

CALLER = """
from pathopt.callee import answer
from pathopt.core.compile import kernel

@kernel
def ask():
    return answer()
"""
CALLEE = """
from pathopt.core.compile import inline

@inline
def answer():
    return {}
"""
SCRIPT = """
import numba
from pathopt.caller import ask
print(ask(), len(ask.stats.cache_hits), repr(numba.config.CACHE_DIR))
"""


def ask(folder, cache):
    environment = {**os.environ, "PATHOPT_CACHE_DIR": str(cache), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def small_package(folder):
    package = folder / "pathopt"
    core = Path(pathopt.__file__).parent / "core"
    shutil.copytree(core, package / "core", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    return package


def test_kernels_are_cached_outside_the_package_until_a_callee_changes(tmp_path):
    package, cache = small_package(tmp_path), tmp_path / "cache"
    assert ask(tmp_path, cache) == ["1", "0", "''"]
    assert ask(tmp_path, cache) == ["1", "1", "''"]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert ask(tmp_path, cache) == ["2", "0", "''"]
    assert not list(package.rglob("*.nb?"))


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    small_package(tmp_path)
    (tmp_path / "file").touch()
    assert ask(tmp_path, tmp_path / "file" / "cache")[0] == "1"
