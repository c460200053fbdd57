"""The compiler layer, and the only package that uses numba or LLVM directly."""

from pathopt.core.jit.checks import is_user_code
from pathopt.core.jit.cpu import describe_cpu
from pathopt.core.jit.decorators import (
    inline,
    kernel,
    on_compiling,
    subroutine,
    unrolled,
    working_time,
)
from pathopt.core.jit.struct import Struct, interpreted, virtual

__all__ = [
    "Struct",
    "describe_cpu",
    "inline",
    "interpreted",
    "is_user_code",
    "kernel",
    "on_compiling",
    "subroutine",
    "unrolled",
    "virtual",
    "working_time",
]
