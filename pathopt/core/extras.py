"""Optional dependencies."""

import importlib
from types import ModuleType

from pathopt.core.errors import PathoptError


def require(module: str, *, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise PathoptError(
            f"this needs the '{extra}' extra: in a clone of pathopt, run pip install \".[{extra}]\""
        ) from error
