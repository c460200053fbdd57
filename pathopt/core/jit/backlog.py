"""Compiling that has been put off until a kernel runs, so that other cores can share it.

When this process finds that it has a kernel to compile, it starts workers on the backlog, and they
leave their results in the cache. It never waits for them: it later goes through the backlog itself,
from the other end, loading what is there and compiling the rest. So a worker that fails, or cannot
be started, only costs time.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from numba.core.compiler_lock import global_compiler_lock

from pathopt.core import cache
from pathopt.core.errors import PathoptError
from pathopt.core.workers import cores

Task = Callable[[], int]

_TASKS_A_WORKER = 4  # fewer are not worth its start, nor compiling again the callees they share
_LOWEST_PRIORITY = 19
_SERVE = f"from {__name__} import serve; serve()"

tasks: dict[Callable[[int], None], Task] = {}  # by what is to be done with the result
is_awaited = False  # has any kernel that needs the results been started?
_shared: set[Task] = set()  # those that workers have been given
_workers: list["subprocess.Popen[bytes]"] = []


def finish() -> None:
    """Do every task. One that is interrupted stays in the backlog."""
    if not tasks:
        return
    with global_compiler_lock:
        try:
            for deliver, task in reversed(tasks.copy().items()):
                deliver(task())
                tasks.pop(deliver, None)
        finally:
            _stop_workers()


def share() -> None:
    """Start workers on the tasks that none has yet, unless that would be of no use."""
    todo = [task for task in dict.fromkeys(tasks.copy().values()) if task not in _shared]
    count = min(cores() - 1, len(todo) // _TASKS_A_WORKER)
    # Where Python is embedded or frozen, its executable is the application.
    if not count or not Path(sys.executable or "").name.lower().startswith("python"):
        return
    with suppress(OSError, PathoptError):
        cache.require_writable()
        _shared.update(todo)
        for i in range(count):
            first = i * len(todo) // count
            _start_worker(todo[first:] + todo[:first])


def _start_worker(todo: list[Task]) -> None:
    worker = subprocess.Popen(
        [sys.executable, "-P", "-c", _SERVE],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    _workers.append(worker)
    if sys.platform != "win32":  # so that it takes only a core that would be idle
        os.setpriority(os.PRIO_PROCESS, worker.pid, _LOWEST_PRIORITY)
    assert worker.stdin is not None
    pickle.dump(todo, worker.stdin)


@atexit.register
def _stop_workers() -> None:
    _shared.clear()
    while _workers:
        with _workers.pop() as worker:
            worker.kill()


def serve() -> None:
    """Be a worker. Standard input gives the tasks, and ends if the parent is killed."""

    def follow() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    todo = pickle.load(sys.stdin.buffer)
    threading.Thread(target=follow, daemon=True).start()
    for task in todo:
        task()
