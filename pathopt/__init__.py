"""Turns a motion planner's jagged path into a short one that is really collision-free."""

import importlib
from typing import TYPE_CHECKING, Any

from pathopt.core.errors import BlockedGoalError, BlockedStartError, NoPathError, PathoptError

if TYPE_CHECKING:
    from pathopt.formats import load_path, load_space, save_path
    from pathopt.shortcut import smooth, smooth_many

__version__ = "0.1.0"
__all__ = [
    "BlockedGoalError",
    "BlockedStartError",
    "NoPathError",
    "PathoptError",
    "load_path",
    "load_space",
    "save_path",
    "smooth",
    "smooth_many",
]

# Loaded at first use, so that the command line starts without numba.
_LAZY = {"smooth": "shortcut", "smooth_many": "shortcut"}
_LAZY |= dict.fromkeys(("load_path", "load_space", "save_path"), "formats")


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'pathopt' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"pathopt.{_LAZY[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
