"""Python's cycle collector, which takes a tenth of the time of compiling and of importing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused() -> Iterator[None]:
    """For work that makes many objects, which the collector would search again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def keeping() -> Iterator[None]:
    """For work that keeps all that it makes, which then goes straight to the oldest generation."""
    with paused():
        yield
        if not gc.get_freeze_count():  # or this would thaw what the application has frozen
            gc.freeze()
            gc.unfreeze()
