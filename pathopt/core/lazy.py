"""A package's names, loaded at first use."""

import importlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pathopt.core import collector


def loader(package: str, modules: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """The package's ``__getattr__``, given the names that each of its modules holds."""
    homes = {name: module for module, names in modules.items() for name in names}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with collector.keeping():
            value = getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return load
