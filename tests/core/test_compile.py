import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError

import pathopt
from pathopt.core import cache
from pathopt.core.jit import inline, kernel, lanes
from pathopt.core.jit.hooks import require_hooks
from pathopt.core.jit.pipeline import OPTIONS, Pipeline
from pathopt.core.random import Stream
from pathopt.cspaces.metric import copy

CALLER = """
from pathopt.callee import answer
from pathopt.core.jit import kernel

@kernel
def ask():
    return answer()
"""
CALLEE = """
from pathopt.core.jit import inline

@inline
def answer():
    return {}
"""
ALLOCATE = """
import numba, numpy
allocate = numba.njit(_nrt=True)(lambda: int(numpy.ones(1).sum()))
"""
SCRIPT = """
import numba
from pathopt.caller import ask
print(ask(), len(ask.stats.cache_hits), repr(numba.config.CACHE_DIR))
"""
EDITABLE_INSTALL = """
import importlib.util, sys

class Finder:
    def find_spec(name, path=None, target=None):
        if name == "pathopt.cspaces":
            return importlib.util.spec_from_file_location(name, "cspaces/__init__.py")

sys.meta_path.insert(0, Finder)
"""


def ask(folder, cache, script=SCRIPT):
    environment = {**os.environ, "PATHOPT_CACHE_DIR": str(cache), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def small_package(folder):
    package = folder / "pathopt"
    core = Path(pathopt.__file__).parent / "core"
    shutil.copytree(core, package / "core", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    return package


@pytest.mark.slow
def test_kernels_are_cached_outside_the_package_until_a_callee_changes(tmp_path):
    package, cache = small_package(tmp_path), tmp_path / "cache"
    assert ask(tmp_path, cache) == ["1", "0", "''"]
    assert ask(tmp_path, cache) == ["1", "1", "''"]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert ask(tmp_path, cache) == ["2", "0", "''"]
    assert {file.suffix for file in package.rglob("*") if file.is_file()} == {".py"}


@pytest.mark.slow
def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    small_package(tmp_path)
    (tmp_path / "file").touch()
    assert ask(tmp_path, tmp_path / "file" / "cache")[0] == "1"


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(tmp_path):
    small_package(tmp_path)
    ask(tmp_path, tmp_path / "cache")
    (file,) = (file for file in (tmp_path / "cache").rglob("*") if file.is_file())
    whole, half = file.read_bytes(), file.stat().st_size // 2
    for damaged in (b"", whole[:half], whole[:half] + bytes(200) + whole[half + 200 :]):
        file.write_bytes(damaged)
        assert ask(tmp_path, tmp_path / "cache")[:2] == ["1", "0"]
    assert ask(tmp_path, tmp_path / "cache")[:2] == ["1", "1"]
    file.unlink()
    file.mkdir()  # so it can be neither read nor written
    assert ask(tmp_path, tmp_path / "cache")[:2] == ["1", "0"]


def test_an_entry_is_whole_or_absent(tmp_path, monkeypatch):
    monkeypatch.setenv("PATHOPT_CACHE_DIR", str(tmp_path))
    cache.write("section", b"key", "1", b"content")
    assert cache.read("section", b"key", "1") == b"content"
    assert cache.read("section", b"other", "1") is cache.read("section", b"key", "2") is None
    (file,) = (cache.folder() / "section").iterdir()
    file.write_bytes(file.read_bytes()[:-1] + b"\0")
    assert cache.read("section", b"key", "1") is None


@pytest.mark.slow
def test_a_users_kernel_sees_an_edited_constant(tmp_path):
    small_package(tmp_path)
    (tmp_path / "mine.py").write_text(
        "from pathopt.core.jit import kernel\nfrom settings import STEP\n"
        "@kernel\ndef step():\n    return STEP"
    )
    for value in ("1", "2"):
        (tmp_path / "settings.py").write_text(f"STEP = {value}")
        assert ask(tmp_path, tmp_path / "cache", "import mine; print(mine.step())") == [value]


@pytest.mark.slow
def test_edits_count_in_a_clone_without_symbolic_links(tmp_path):
    package, spaces = small_package(tmp_path), tmp_path / "cspaces"
    spaces.mkdir()
    (spaces / "__init__.py").touch()
    (package / "cspaces").write_text("../cspaces")  # what git leaves in place of the link
    (package / "caller.py").write_text(CALLER.replace("pathopt.callee", "pathopt.cspaces.callee"))
    for value in ("1", "2"):
        (spaces / "callee.py").write_text(CALLEE.format(value))
        assert ask(tmp_path, tmp_path / "cache", EDITABLE_INSTALL + SCRIPT)[0] == value


@pytest.mark.slow
def test_only_kernel_code_and_its_constants_cause_recompiling(tmp_path):
    package, cache = small_package(tmp_path), tmp_path / "cache"
    imports = "from pathopt import other\nfrom pathopt.settings import STEP, describe\n"
    (package / "callee.py").write_text(imports + CALLEE.format("STEP + other.STEP"))
    for step, other, remark, expected in [
        (1, 1, "first", ["2", "0"]),
        (1, 1, "an edit to Python code", ["2", "1"]),
        (2, 1, "", ["3", "0"]),
        (2, 2, "", ["4", "0"]),
    ]:
        for name, value in (("settings", step), ("other", other)):
            (package / f"{name}.py").write_text(f"STEP = {value}\ndef describe(): {remark!r}")
        (package / "unrelated.py").write_text(CALLEE.format(len(remark)))
        assert ask(tmp_path, cache, "import pathopt.unrelated\n" + SCRIPT)[:2] == expected


def test_a_hook_that_numba_has_dropped_is_an_error():
    with pytest.raises(ImportError, match=f"numba {numba.__version__}.* no lower_everything"):
        require_hooks(numba.core.lowering.Lower, "lower_everything")


@kernel
def element(array, i):
    return array[i]


@inline
def corner(matrix, i, j):
    return matrix[i, j]


def test_a_users_kernel_indexes_as_python_does():
    assert element(np.arange(5.0), -1) == 4
    assert kernel(lambda m: corner(m, -1, -2))(np.arange(6).reshape(2, 3)) == 4
    for i in (5, -6, 10**12):
        with pytest.raises(IndexError):
            element(np.arange(5.0), i)


def test_our_functions_are_checked_where_a_user_calls_them():
    with pytest.raises(IndexError):
        kernel(lambda a, b: copy(a, b))(np.zeros(2), np.zeros(3))
    total = kernel(lambda row: lanes.total(lanes.load(row)))
    assert total(np.arange(8.0)) == 28
    with pytest.raises(IndexError):
        total(np.arange(7.0))


def test_our_own_kernels_stay_unchecked():
    """It is their speed that the hooks into numba are for."""

    def ours(a, b):
        copy(a, b)
        return a[len(b) - 1]

    kernel(lambda a, b: copy(a, b))(np.zeros(2), np.zeros(2))
    ours.__module__ = "pathopt.test"
    compiled = numba.njit(pipeline_class=Pipeline, **OPTIONS)(ours)
    compiled(np.zeros(2), np.zeros(2))
    (result,) = compiled.overloads.values()
    code = str(result.library.get_function(result.fndesc.llvm_func_name))
    assert "!llvm.loop" in code
    assert ("picklebuf" in code) == bool(numba.config.BOUNDSCHECK)  # a raised exception


def test_calls_take_keywords_and_defaults():
    @inline
    def scaled(x, factor=2.0, shift=0.0):
        return x * factor + shift

    assert kernel(lambda x: scaled(x) + scaled(x, shift=1.0) + scaled(x, 3))(1.0) == 8


def test_a_callee_can_be_a_generator():
    @inline
    def draws(stream, count):
        for i in range(count):
            yield i + stream.below(1)

    @kernel
    def total(stream):
        found = 0
        for drawn in draws(stream, 4):
            found += drawn
        return found

    assert total(Stream(0)) == 6


def test_a_callee_can_print(capsys):
    @inline
    def report(x):
        print("x is", x)

    kernel(lambda x: report(x))(3)
    assert capsys.readouterr().out == "x is 3\n"


def test_numbas_own_functions_can_call_ours():
    assert numba.njit(lambda m: corner(m, 1, 2))(np.arange(6).reshape(2, 3)) == 5
    assert numba.njit(lambda stream: stream.random())(Stream(1)) == kernel(
        lambda stream: stream.random()
    )(Stream(1))


def test_a_slip_in_a_callee_is_shown_where_it_is():
    @inline
    def misspelt(stream):
        return stream.randum()

    with pytest.raises(TypingError, match=r"(?s)'randum'.*return stream\.randum\(\)"):
        kernel(lambda stream: misspelt(stream))(Stream(0))


def test_our_own_indexing_agrees_with_numpy():
    def ours(blocks, i, out):
        out[0, 0], out[0][1] = blocks[i, 2, 3], blocks[i][2][1]
        out[1] = blocks[i, 1][2]
        return len(blocks[i]), blocks[i].size

    ours.__module__ = "pathopt.test"
    compiled, numbers = numba.njit(ours, pipeline_class=Pipeline, **OPTIONS), np.arange(24.0)
    for blocks in (numbers.reshape(2, 3, 4), numbers.reshape(4, 3, 2).T):
        found, wanted = np.zeros((2, 2, 2))
        assert compiled(blocks, 1, found) == ours(blocks, 1, wanted)
        assert found.tolist() == wanted.tolist()


@pytest.mark.slow
def test_boundscheck_finds_a_negative_index_in_our_own_kernel(tmp_path, monkeypatch):
    source = "from pathopt.core.jit import kernel\n@kernel\ndef get(a, i):\n    return a[i]"
    (small_package(tmp_path) / "ours.py").write_text(source)
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    script = (
        "import numpy, pytest\nfrom pathopt.ours import get\n"
        "for i in (-1, 2): print(pytest.raises(IndexError, get, numpy.ones(2), i).typename)"
    )
    assert ask(tmp_path, tmp_path / "cache", script) == ["IndexError"] * 2


@pytest.mark.slow
def test_a_cached_kernel_loads_as_much_of_numba_as_it_needs(tmp_path):
    package = small_package(tmp_path)
    script = SCRIPT + "import sys; print('numba.np.linalg' in sys.modules)"
    for answer, needs_numba in (("1", "False"), ("allocate()", "True")):
        (package / "callee.py").write_text(ALLOCATE + CALLEE.format(answer))
        ask(tmp_path, tmp_path / "cache")
        assert ask(tmp_path, tmp_path / "cache", script) == ["1", "1", "''", needs_numba]


def test_compiling_leaves_the_collector_as_it_was():
    with pytest.raises(TypingError):
        kernel(lambda: missing)()  # noqa: F821
    assert gc.isenabled()


def test_lanes_agree_with_numpy():
    @kernel
    def compute(a, b, out):
        x, y = lanes.load(a), lanes.load(b)
        lanes.store(out, lanes.sqrt(lanes.maximum(x * y - x / y, 0.0)) + lanes.rint(x))
        return x < y, lanes.least(x), lanes.greatest(y), lanes.pick(x, 3)

    for dtype, width in ((np.float64, lanes.WIDTH), (np.float32, lanes.SINGLE_WIDTH)):
        a, b, out = np.random.default_rng(0).uniform(0.1, 5, (3, width)).astype(dtype)
        assert compute(a, b, out) == ((a < b) @ 2 ** np.arange(width), a.min(), b.max(), a[3])
        assert out == pytest.approx(np.sqrt((a * b - a / b).clip(0)) + a.round(), abs=1e-5)
