"""How long work reports on itself: on standard error, and only where someone is watching."""

import itertools
import multiprocessing
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from rich.status import Status

T = TypeVar("T")

_displays: list[Callable[[str], None]] = []  # the last is on the screen, and takes any remark
_compiling: list[str] = []  # a kernel, and the functions that it is waiting for
_compiled = itertools.count(1)


class Track(Protocol):
    def __call__(self, items: Sequence[T], description: str, /) -> Iterable[T]:
        """Go through the items, showing how far that has got."""


def silently(items: Sequence[T], description: str, /) -> Iterable[T]:
    return items


def on_terminal(items: Sequence[T], description: str, /) -> Iterable[T]:
    """A bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task = bar.add_task(description)
    with bar, _displaying(description, lambda text: bar.update(task, description=text)):
        yield from bar.track(items, task_id=task)


@contextmanager
def busy(doing: str) -> Iterator["Status | None"]:
    """A spinner on standard error, if that is a terminal."""
    from rich.console import Console

    if not sys.stderr.isatty():
        yield None
        return
    with Console(stderr=True).status(doing) as spinner, _displaying(doing, spinner.update):
        yield spinner


@contextmanager
def compiling(name: str) -> Iterator[None]:
    """Say that this function is being compiled, in a line that is erased afterwards."""
    show = _displays[-1] if _displays else _overwrite_line
    _compiling.append(name)
    try:
        show(f"compiling {_compiling[0]} (function {next(_compiled)})")
        yield
    finally:
        _compiling.pop()
        if not _compiling:
            show("")


@contextmanager
def _displaying(title: str, update: Callable[[str], None]) -> Iterator[None]:
    def show(remark: str) -> None:
        update(f"{title}: {remark}" if remark else title)

    _displays.append(show)
    try:
        yield
    finally:
        _displays.remove(show)


def _overwrite_line(remark: str) -> None:
    """By a carriage return alone, which notebooks obey too."""
    with suppress(AttributeError, OSError, ValueError):  # standard error is absent or closed
        watched = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
        if watched and multiprocessing.parent_process() is None:
            width = min(shutil.get_terminal_size().columns, 80) - 1
            line = remark and f"pathopt is {remark}"
            print(
                f"\r{line:{width}.{width}}", end="" if line else "\r", file=sys.stderr, flush=True
            )
