"""Type inference that remembers its answers.

For every ``+``, ``<`` or ``a[i]``, numba tries dozens of templates in turn, several times over. It
also compiles ``min`` and ``max`` again for each set of options that a caller has.
"""

import functools
from typing import Any

from numba import types
from numba.core import typing
from numba.extending import models, register_model

from pathopt.core.jit.hooks import require_hooks


class _Function(types.Function):  # type: ignore[misc]
    def __init__(self, templates: Any) -> None:
        super().__init__(templates)
        self.signatures: dict[tuple[Any, ...], Any] = {}

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        if (call := (*args, *dict(keywords).items())) not in self.signatures:
            self.signatures[call] = super().get_call_type(context, args, keywords)
        return self.signatures[call]


register_model(_Function)(models.OpaqueModel)
_remembering = functools.cache(lambda function: _Function(function.templates))


class _Context(typing.Context):  # type: ignore[misc]
    def __init__(self, shared: Any) -> None:
        self.__dict__ = vars(shared)  # so it knows all that numba's own does, now and later

    def resolve_value_type(self, value: Any) -> Any:
        kind = super().resolve_value_type(value)
        return _remembering(kind) if type(kind) is types.Function else kind


@functools.cache
def remembering(context: Any) -> Any:
    """A view of numba's typing context, for unchecked code."""
    return _Context(context)


require_hooks(types.Function, "get_call_type")
require_hooks(typing.Context, "resolve_value_type")
