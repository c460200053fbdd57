"""Workers that compile virtual methods while their parent compiles a kernel."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import pathopt

pytestmark = pytest.mark.slow

SHAPES = """
from pathopt.core.jit import Struct, kernel, virtual

class Shape(Struct):
    @virtual
    def a(self) -> int: return 1
    @virtual
    def b(self) -> int: return 2
    @virtual
    def c(self) -> int: return 3
    @virtual
    def d(self) -> int: return 4

class Square(Shape):
    def a(self): return 5

class Holder(Struct):
    shape: Shape

    def __init__(self):
        self.shape = Shape()

    @kernel
    def total(self):
        return self.shape.a() + self.shape.b() + self.shape.c() + self.shape.d()

    @kernel
    def plain(self):
        return 0

@kernel
def inner(holder):
    return holder.total()

@kernel
def outer(holder):
    return inner(holder)
"""
PRELUDE = """
import sys
from pathopt.core.jit import backlog, on_compiling
from pathopt.shapes import Holder, outer

backlog.cores = lambda: 2
holder = Holder()
"""


@pytest.fixture
def start(tmp_path):
    package, skip = tmp_path / "pathopt", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(pathopt.__file__).parent / "core", package / "core", ignore=skip)
    (package / "__init__.py").touch()
    (package / "shapes.py").write_text(SHAPES)

    def start(script, cache=tmp_path / "cache"):
        (tmp_path / "main.py").write_text(PRELUDE + script)
        return subprocess.Popen(
            [sys.executable, "-W", "error", tmp_path / "main.py"],
            env={**os.environ, "PATHOPT_CACHE_DIR": str(cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


def test_a_worker_fills_the_cache_and_never_runs_the_users_script(start, tmp_path):
    script = """
with open(__file__ + ".runs", "a") as runs:
    runs.write("ran")
backlog.share()
backlog._workers[0].wait()
on_compiling(lambda: print("compiling"))
backlog.finish()
"""
    assert start(script).communicate()[0] == ""
    assert (tmp_path / "main.py.runs").read_text() == "ran"
    assert len([*(tmp_path / "cache").glob("*/pathopt.shapes/*")]) == 4


def test_workers_start_only_if_there_is_a_kernel_to_compile(start):
    script = "on_compiling(lambda: print(len(backlog._workers)))\nprint(holder.total())"
    assert start(script).communicate()[0].split() == ["1", "10"]
    assert start(script + "; print(backlog._workers)").communicate()[0].split() == ["10", "[]"]


def test_a_kernel_waits_only_if_it_may_call_a_virtual_method(start):
    script = "print(holder.plain(), len(backlog.tasks), outer(holder), len(backlog.tasks))"
    for _ in ("compiled", "loaded"):
        assert start(script).communicate()[0].split() == ["0", "4", "10", "0"]


def test_a_struct_is_ready_once_a_running_kernel_could_see_it(start):
    script = """
from pathopt.shapes import Square
holder.total()
holder.shape = Square()
print(len(backlog.tasks), holder.total())
"""
    assert start(script).communicate()[0].split() == ["0", "14"]


@pytest.mark.parametrize("executable", [None, "", "/absent/python", "my-frozen-app"])
def test_no_usable_python_only_costs_time(start, executable):
    script = f"sys.executable = {executable!r}\nprint(holder.total())"
    assert start(script).communicate()[0] == "10\n"


def test_no_worker_starts_if_it_could_not_write(start, tmp_path):
    script = "on_compiling(lambda: print(len(backlog._workers)))\nprint(holder.total())"
    assert start(script, tmp_path / "main.py" / "cache").communicate()[0].split() == ["0", "10"]


def test_the_backlog_survives_ctrl_c(start):
    script = """
def interrupt():
    raise KeyboardInterrupt

on_compiling(interrupt)
try:
    backlog.finish()
except KeyboardInterrupt:
    print(backlog._workers, holder.total())
"""
    assert start(script).communicate()[0] == "[] 10\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_worker_does_not_outlive_its_parent(start):
    script = """
import functools, time
backlog._start_worker([functools.partial(time.sleep, 600)])
print(backlog._workers[0].pid, flush=True)
time.sleep(600)
"""
    with start(script) as parent:
        status = Path("/proc", parent.stdout.readline().strip(), "status")
        parent.send_signal(signal.SIGKILL)
    for _ in range(1200):
        try:
            if "zombie" in status.read_text():
                return
        except OSError:
            return
        time.sleep(0.1)
    pytest.fail("the worker is still running")
