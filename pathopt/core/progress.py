"""How long work reports on itself."""

import sys
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Track(Protocol):
    def __call__(self, items: Sequence[T], description: str, /) -> Iterable[T]:
        """Go through the items, showing how far that has got."""


def silently(items: Sequence[T], description: str, /) -> Iterable[T]:
    return items


def on_terminal(items: Sequence[T], description: str, /) -> Iterable[T]:
    """A bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import track

    console, hidden = Console(stderr=True), not sys.stderr.isatty()
    return track(items, description, console=console, transient=True, disable=hidden)
