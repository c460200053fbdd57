"""Methods: each assembles moves, a belief and prices into a rule for the one loop."""

import functools
from collections.abc import Callable

from pathopt.core import inputs
from pathopt.shortcut.methods.learned import Auto, Learned
from pathopt.shortcut.methods.method import Method
from pathopt.shortcut.methods.published import Greedy, RandomShortcuts

METHODS: dict[str, type[Method]] = {"learned": Learned, "greedy": Greedy, "random": RandomShortcuts}
"""The methods that treat every space as a black box, and so can be compared."""
ALL_METHODS: dict[str, type[Method]] = {"auto": Auto, **METHODS}


def as_method(method: str | Method) -> Method:
    """The method itself, or the default one of this name."""
    if isinstance(method, str | type) or not hasattr(method, "rule"):
        return _default(inputs.choice("method", method, ALL_METHODS))
    return method


@functools.cache
def _default(kind: Callable[[], Method]) -> Method:
    return kind()
