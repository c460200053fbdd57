"""Eight doubles, or sixteen singles, that a kernel computes with at once in vector registers.

LLVM will not vectorise a loop that exits early, which is what a collision test is. Lanes make
the vectors explicit. ``+ - * /`` and ``< >`` work between lanes, or lanes and a number; a
comparison gives an integer whose bit *i* is the verdict of lane *i*. Lanes exist only in kernels.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Protocol, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

WIDTH = 8
SINGLE_WIDTH = 16

_BYTES = 64  # in lanes, and in a cache line
_INDEX = ir.IntType(32)


class Lanes(Protocol):
    def __add__(self, other: "Lanes | float") -> "Lanes": ...
    def __sub__(self, other: "Lanes | float") -> "Lanes": ...
    def __mul__(self, other: "Lanes | float") -> "Lanes": ...
    def __truediv__(self, other: "Lanes | float") -> "Lanes": ...
    def __lt__(self, other: "Lanes | float") -> int: ...
    def __gt__(self, other: "Lanes | float") -> int: ...


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % _BYTES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        super().__init__(f"Lanes({element})")
        self.element = element

    @property
    def vector(self) -> Any:
        if self.element == types.float32:
            return ir.VectorType(ir.FloatType(), SINGLE_WIDTH)
        return ir.VectorType(ir.DoubleType(), WIDTH)


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _widen(context: Any, builder: Any, lanes: Any, kind: Any, value: Any) -> Any:
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, lanes.element)
    first = builder.insert_element(lanes.vector(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, lanes.vector.count)(None))


def _binary(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, other = signature.args
        return emit(builder, args[0], _widen(context, builder, lanes, other, args[1]))

    return generate


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract", "nsz"])


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(symbol, a, b), ir.IntType(a.type.count))
        return builder.zext(bits, ir.IntType(64))

    return emit


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _operator(symbols: list[Any], emit: Callable[..., Any], result: Any = None) -> None:
    def typer(a: Any, b: Any) -> Any:
        return (result or a) if isinstance(a, _LanesType) else None

    for symbol in symbols:
        type_callable(symbol)(lambda _: typer)
        lower_builtin(symbol, _LanesType, types.Any)(_binary(emit))


_operator([operator.add, operator.iadd], _arithmetic("fadd"))
_operator([operator.sub, operator.isub], _arithmetic("fsub"))
_operator([operator.mul, operator.imul], _arithmetic("fmul"))
_operator([operator.truediv], _arithmetic("fdiv"))
_operator([operator.lt], _comparison("<"), types.int64)
_operator([operator.gt], _comparison(">"), types.int64)


def _pointer(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    array, vector = context.make_array(kind)(context, builder, row), _LanesType(kind.dtype).vector
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, array.nitems.type(vector.count - 1), array.nitems)
    return builder.bitcast(array.data, vector.as_pointer())


def _load(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, row, args[0]), align=4)

    return _LanesType(row.dtype)(row), generate


def _store(_: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[1], _pointer(context, builder, row, args[0]), align=4)

    return types.none(row, _LanesType(row.dtype)), generate


def _splat(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _widen(context, builder, signature.return_type, number, args[0])

    return _LanesType(number)(number), generate


def _lanewise(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, lanes, other: (lanes(lanes, other), _binary(emit)))


def _reduction(combine: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, count = args[0], args[0].type.count
        for level in reversed(range(count.bit_length() - 1)):
            partners = ir.VectorType(_INDEX, count)([i ^ (1 << level) for i in range(count)])
            lanes = combine(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
        return builder.extract_element(lanes, _INDEX(0))

    return intrinsic(lambda _, lanes: (lanes.element(lanes), generate))


def _function(name: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = signature.return_type
        prototype = ir.FunctionType(lanes.vector, [lanes.vector])
        symbol = f"llvm.{name}.v{lanes.vector.count}f{lanes.element.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), args)

    return intrinsic(lambda _, lanes: (lanes(lanes), generate))


def _power_of_two(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Adding 2⁵² leaves a whole number in the lowest bits, to be shifted into the exponent.
        biased = builder.fadd(args[0], lanes.vector([2.0**52 + 1023] * WIDTH))
        words = ir.VectorType(ir.IntType(64), WIDTH)
        return builder.bitcast(
            builder.shl(builder.bitcast(biased, words), words([52] * WIDTH)), lanes.vector
        )

    return lanes(lanes), generate


def _pick(_: Any, lanes: Any, lane: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return lanes.element(lanes, types.int64), generate


def _where(_: Any, mask: Any, lanes: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = lanes.vector.count
        bits = builder.trunc(args[0], ir.IntType(count))
        chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), count))
        return builder.select(chosen, args[1], _widen(context, builder, lanes, other, args[2]))

    return lanes(types.int64, lanes, other), generate


def _first_lane(_: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate


def _last_lane(_: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.true_bit))

    return types.int64(types.int64), generate


load = cast(Callable[[NDArray[Any]], Lanes], intrinsic(_load))
"""The first numbers of a row."""
store = cast(Callable[[NDArray[Any], Lanes], None], intrinsic(_store))
splat = cast(Callable[[Any], Lanes], intrinsic(_splat))
"""One float in every lane, at its own precision."""
minimum = cast(Callable[[Lanes, Lanes | float], Lanes], _lanewise(_choice("<")))
"""Lane by lane. A NaN in the first argument gives way to the second."""
maximum = cast(Callable[[Lanes, Lanes | float], Lanes], _lanewise(_choice(">")))
sqrt = cast(Callable[[Lanes], Lanes], _function("sqrt"))
rint = cast(Callable[[Lanes], Lanes], _function("rint"))
power_of_two = cast(Callable[[Lanes], Lanes], intrinsic(_power_of_two))
"""Of doubles that are whole numbers between −1022 and 1023."""
total = cast(Callable[[Lanes], float], _reduction(_arithmetic("fadd")))
least = cast(Callable[[Lanes], float], _reduction(_choice("<")))
greatest = cast(Callable[[Lanes], float], _reduction(_choice(">")))
pick = cast(Callable[[Lanes, int], float], intrinsic(_pick))
where = cast(Callable[[int, Lanes, Lanes | float], Lanes], intrinsic(_where))
"""The second argument in the lanes whose bits are set, and the third in the others."""
first_lane = cast(Callable[[int], int], intrinsic(_first_lane))
"""The lowest set bit of a comparison's result, which must not be zero."""
last_lane = cast(Callable[[int], int], intrinsic(_last_lane))
