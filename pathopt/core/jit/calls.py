"""Calls from one compiled function to another.

A callee is compiled once for each list of argument types, and only as far as LLVM's input. numba's
``overload`` would make machine code of it, and again for each set of its callers' options.
"""

import functools
import inspect
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol

from numba import types
from numba.core import cgutils, compiler, typing
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from pathopt.core.jit.checks import is_checked
from pathopt.core.jit.hooks import require_hooks
from pathopt.core.jit.library import Library
from pathopt.core.jit.pipeline import OPTIONS, Pipeline


class Callee(Hashable, Protocol):
    """What a kernel can call. A method's first argument is its struct."""

    def signature(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Of a call with arguments of these types."""

    def emit(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        """Generate the call, and return its result."""


class Direct:
    """A Python function, compiled into the kernel that calls it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __repr__(self) -> str:
        return self.function.__qualname__  # which numba's error messages show

    def signature(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        folded = typing.fold_arguments(
            self._parameters,
            args,
            keywords,
            lambda index, parameter, kind: kind,
            lambda index, parameter, default: types.Omitted(default),
            lambda index, parameter, kinds: types.StarArgTuple(kinds),
        )
        compiled = _compile(self.function, folded, is_checked())
        return compiled.signature.replace(pysig=self._parameters)

    def emit(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        compiled = _compile(self.function, signature.args, is_checked())
        context.add_linking_libs([compiled.library])
        if not is_ours(context) or isinstance(signature.return_type, types.Optional):
            return context.call_internal(builder, compiled.descriptor, signature, args)
        function = context.declare_function(builder.module, compiled.descriptor)
        return call_briefly(context, builder, function, signature, args)

    @functools.cached_property
    def _parameters(self) -> inspect.Signature:
        return inspect.signature(self.function)


def is_ours(context: Any) -> bool:
    """Is the caller the package's own unchecked code, which catches no exception?"""
    return isinstance(context.active_code_library, Library) and not is_checked()


def call_briefly(context: Any, builder: Any, function: Any, signature: Any, args: Any) -> Any:
    """numba's convention in fewer instructions: an exception is simply passed on."""
    result = cgutils.alloca_once(builder, function.function_type.args[0].pointee)
    _, exception, *_ = builder.function.args
    packed = context.get_arg_packer(signature.args).as_arguments(builder, args)
    status = builder.call(function, [result, exception, *packed])
    with cgutils.if_unlikely(builder, builder.icmp_signed("!=", status, status.type(0))):
        builder.ret(status)
    return context.get_returned_value(builder, signature.return_type, builder.load(result))


class _Compiled(NamedTuple):
    """All that is kept of a callee. The rest would only slow the cycle collector."""

    signature: Any
    descriptor: Any
    library: Any


@functools.cache
def _compile(function: Callable[..., Any], args: tuple[Any, ...], checked: bool) -> _Compiled:
    """A checked caller gets a version of its own, so that the others keep their speed."""
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, {**OPTIONS, "nopython": True, "boundscheck": checked})
    flags.no_compile = flags.no_cpython_wrapper = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = Pipeline(*contexts, None, args, None, flags, {}).compile_extra(function)
    if result.library.needs_environment:  # as ``print`` does; only machine code can be given one
        result.target_context.get_executable(result.library, result.fndesc, result.environment)
    result.fndesc.typemap = result.fndesc.calltypes = None
    return _Compiled(result.signature, result.fndesc, result.library)


def add_function(function: Callable[..., Any]) -> None:
    """Let kernels call this function."""
    callee = Direct(function)

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, args: Any, keywords: Any) -> Any:
            return callee.signature(args, keywords)

    infer_global(function, types.Function(Call))
    lower_builtin(function, types.VarArg(types.Any))(callee.emit)


@functools.cache
def bound(callee: Callee, struct_type: Any) -> Any:
    """The compiler's type for a method of a struct."""

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = callee

        def generic(self, args: Any, keywords: Any) -> Any:
            return callee.signature((struct_type, *args), keywords).as_method()

    _add_lowering(callee)
    return types.BoundFunction(Call, struct_type)


@functools.cache
def _add_lowering(callee: Callee) -> None:
    lower_builtin(callee, types.VarArg(types.Any))(callee.emit)


require_hooks(compiler.Flags, "no_compile", "no_cpython_wrapper")
require_hooks(cpu_target.options, "parse_as_flags")
