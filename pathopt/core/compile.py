"""The decorators that compile a function, and the cache behind them.

Kernels allocate nothing: Python owns every array. That lets them run without numba's
reference counts, whose atomic operations would cost more than a collision check, and an
exception that passes through them leaks nothing.
"""

import functools
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching
from numba.extending import register_jitable

from pathopt.core.pipeline import Pipeline

F = TypeVar("F", bound=Callable[..., Any])

OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": Pipeline,
}

_PACKAGE = Path(__file__).parent.parent


@functools.cache
def sources_digest() -> str:
    folders = os.walk(_PACKAGE, followlinks=True)
    files = {Path(folder, name) for folder, _, names in folders for name in names}
    contents = sorted(file.read_bytes() for file in files if file.suffix == ".py")
    return hashlib.sha256(b"".join(contents)).hexdigest()


def cache_folder() -> Path:
    """Where this installation keeps compiled kernels: never inside the package."""
    root = os.environ.get("PATHOPT_CACHE_DIR") or platformdirs.user_cache_dir("pathopt")
    return Path(root, hashlib.sha256(bytes(_PACKAGE.resolve())).hexdigest()[:12])


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self.module = function.__module__

    def get_cache_path(self) -> str:
        return str(cache_folder() / self.module)

    def get_source_stamp(self) -> tuple[str, str]:
        # numba watches only the kernel's own file, and so misses an edited callee.
        return sources_digest(), hashlib.sha256(Path(self._py_file).read_bytes()).hexdigest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]  # noqa: N801
        _locator_classes = (_Locator,)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    compiled = numba.njit(nogil=True, forceinline=False, **OPTIONS)(function)
    # With no source file or no writable folder, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def inline(function: F) -> F:
    """Let kernels call a small function, or a method of a struct, at no cost."""
    register_jitable(forceinline=True, **OPTIONS)(function)
    vars(function)["inline"] = True
    return function


def unrolled(function: F) -> F:
    """Write out this kernel's loops of known length, so that the constants in them fold."""
    vars(function)["unrolled"] = True
    return function
