"""The decorators that compile a function, and numba's link to the cache.

Kernels allocate nothing: Python owns every array. That lets them run without numba's
reference counts, whose atomic operations would cost more than a collision check, and an
exception that passes through them leaks nothing.
"""

import pickle
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import caching, compiler, event, serialize, sigutils

from pathopt.core import cache
from pathopt.core.jit import backlog, calls, dependencies
from pathopt.core.jit.checks import is_user_code
from pathopt.core.jit.hooks import require_hooks
from pathopt.core.jit.pipeline import OPTIONS, Pipeline

F = TypeVar("F", bound=Callable[..., Any])


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """numba's own cache misses an edited callee, and runs machine code that has been damaged."""

    def __init__(self, function: Callable[..., Any], options: dict[str, bool]) -> None:
        self.module, self.name = function.__module__, f"{function.__qualname__} {options}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        address = self._address(signature, context.codegen())
        entry = address and cache.read(*address)
        if not entry:
            backlog.share()
            return None
        symbols, parts = pickle.loads(entry)
        # Loading all of numba takes longer than the rest of a start, and few kernels need any.
        if not all(map(llvm.address_of_symbol, symbols)):
            context.refresh()
        return compiler.CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        address = self._address(signature, result.codegen)
        if address and not result.library.has_dynamic_globals:
            cache.write(*address, serialize.dumps((result.library.imports(), result._reduce())))

    def _address(self, signature: Any, codegen: Any) -> tuple[str, bytes, str] | None:
        """The entry's section, key and version; or None if an argument is of a user's class."""
        arguments, _ = sigutils.normalize_signature(signature)
        structs = [kind.struct for kind in arguments if hasattr(kind, "struct")]
        if any(map(is_user_code, structs)):
            return None
        toolchain = sys.version, numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        key = repr((self.name, [kind.name for kind in arguments], toolchain)).encode()
        modules = [self.module, *(struct.__module__ for struct in structs)]
        return self.module, key, dependencies.version(modules)


require_hooks(caching.NullCache, "load_overload", "save_overload")
require_hooks(compiler.CompileResult, "_reduce", "_rebuild")


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL.

    The package's own kernels are cached on disk. A user's are compiled once in each process,
    because they may depend on any constant that they import.
    """
    return cast(F, dispatcher(function, nogil=True))


def dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    """numba's object that compiles a function for each list of argument types, or loads it."""
    dependencies.register(function)
    compiled = numba.njit(function, pipeline_class=Pipeline, **OPTIONS, **options)
    if compiled is not function and not is_user_code(function):
        require_hooks(compiled, "_cache")
        compiled._cache = _KernelCache(function, options)
    return compiled


def subroutine(function: F) -> F:
    """Let kernels call a function. A struct's methods need no decorator for that."""
    dependencies.register(function)
    calls.add_function(function)
    return function


def inline(function: F) -> F:
    """Let kernels call a small function, or a method of a struct, at no cost."""
    vars(function)["inline"] = True
    return subroutine(function)


def unrolled(function: F) -> F:
    """Write out this kernel's loops of known length, so that the constants in them fold."""
    vars(function)["unrolled"] = True
    return function


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[], object]) -> None:
        self.pending = [notify]

    def on_start(self, _: Any) -> None:
        while self.pending:
            self.pending.pop()()

    def on_end(self, _: Any) -> None:
        pass


def on_compiling(notify: Callable[[], object]) -> None:
    """Call a function once, when a kernel is first compiled and not loaded from the cache."""
    event.register("numba:compile", _FirstCompilation(notify))


class _CompilerClock(event.TimingListener):  # type: ignore[misc]
    """Adds up the time for which the compiler's lock is held: to compile, or to load the cache."""

    @property
    def seconds(self) -> float:
        return float(self.duration) if self.done else 0.0


_compiler_clock = _CompilerClock()
event.register("numba:compiler_lock", _compiler_clock)


def working_time() -> float:
    """A clock in seconds that leaves out compiling, as time limits do."""
    return time.perf_counter() - _compiler_clock.seconds
