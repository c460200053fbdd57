"""Which code is checked.

The package's own kernels index arrays unchecked. A user's kernel is *checked*: it gets bounds
checks and ordinary negative indices, and so do the package's functions where it calls them.
"""

from typing import Any

from numba.core import targetconfig


def is_user_code(definition: Any) -> bool:
    """Was this function or class defined outside the package?"""
    return str(definition.__module__).partition(".")[0] != "pathopt"


def is_checked() -> bool:
    """Is the function that is being compiled a user's, or called by one?"""
    flags = targetconfig.ConfigStack.top_or_none()
    return bool(flags and flags.boundscheck)
