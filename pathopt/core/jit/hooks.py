"""The package extends private parts of numba. An override of one that has gone does nothing."""

from typing import Any

import numba


def require_hooks(owner: Any, *names: str) -> None:
    """Fail with a message unless these parts of numba are still there."""
    for name in names:
        if not hasattr(owner, name):
            raise unsupported(f"{owner!r} has no {name}")


def unsupported(cause: str) -> ImportError:
    return ImportError(
        f"pathopt cannot work with numba {numba.__version__}, in which {cause}; install pathopt "
        "again with pip, which picks a release of numba that it supports"
    )
