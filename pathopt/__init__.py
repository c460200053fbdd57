"""Turns a motion planner's jagged path into a short one that is really collision-free."""

from typing import TYPE_CHECKING

from pathopt.core import lazy
from pathopt.core.errors import (
    BlockedGoalError,
    BlockedStartError,
    CannotStopError,
    NoPathError,
    PathoptError,
)

if TYPE_CHECKING:
    from pathopt.formats import load_path, load_space, save_path
    from pathopt.shortcut import smooth, smooth_many

__version__ = "0.1.0"
__all__ = [
    "BlockedGoalError",
    "BlockedStartError",
    "CannotStopError",
    "NoPathError",
    "PathoptError",
    "load_path",
    "load_space",
    "save_path",
    "smooth",
    "smooth_many",
]

# Loaded at first use, so that the command line starts without numba.
__getattr__ = lazy.loader(
    __name__,
    {"shortcut": ["smooth", "smooth_many"], "formats": ["load_path", "load_space", "save_path"]},
)


def __dir__() -> list[str]:
    return __all__
