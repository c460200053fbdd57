"""Arrays and words of memory, in as few LLVM instructions as will do.

numba copies an array's description to the stack for each use of it. LLVM removes those copies, but
writing them and removing them is a good part of compiling.
"""

import functools
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core.registry import cpu_target

_WORD = ir.IntType(64)


def mark(access: Any, kind: str) -> None:
    """Tell LLVM that a load or a store never touches memory of another kind."""
    access.set_metadata("tbaa", _tag(access.module, kind))


def mark_readable(pointer: Any, words: int) -> None:
    """Tell LLVM that so many words can always be read there, and so before a loop needs them."""
    if isinstance(pointer, ir.Argument):
        pointer.attributes.dereferenceable, pointer.attributes.align = 8 * words, 8
    else:
        pointer.set_metadata("dereferenceable", pointer.module.add_metadata([_WORD(8 * words)]))
        pointer.set_metadata("align", pointer.module.add_metadata([_WORD(8)]))


def mark_data(function: Any) -> None:
    """Mark every store that is not to a struct's word, so that words can stay in registers."""
    for block in function.blocks:
        for step in block.instructions:
            is_unmarked = isinstance(step, ir.StoreInstr) and not step.metadata
            if is_unmarked and not isinstance(step.operands[1], ir.AllocaInstr):
                mark(step, "data")


@functools.lru_cache
def _tag(module: Any, kind: str) -> Any:
    node = module.add_metadata([kind, module.add_metadata(["pathopt"]), _WORD(0)])
    return module.add_metadata([node, node, _WORD(0)])


def array(context: Any, builder: Any, kind: Any, data: Any, shape: Sequence[Any]) -> Any:
    """A C-contiguous array, which owns nothing."""
    model = context.data_model_manager[kind]
    strides = [_WORD(size_of(context.get_data_type(kind.dtype)))]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent, flags=["nsw"]))
    parts = {
        "nitems": functools.reduce(functools.partial(builder.mul, flags=["nsw"]), shape),
        "itemsize": strides[-1],
        "data": data,
    }
    value = model.get_value_type()(None)
    for name, part in parts.items():
        value = builder.insert_value(value, part, model.get_field_position(name))
    for name, each in (("shape", shape), ("strides", strides)):
        for axis, part in enumerate(each):
            value = builder.insert_value(value, part, [model.get_field_position(name), axis])
    return value


@functools.cache
def size_of(kind: Any) -> int:
    """In bytes. To find it llvmlite parses a module, and numba asks it of every variable."""
    return int(kind.get_abi_size(cpu_target.target_context.target_data))


def locate(
    context: Any, builder: Any, kind: Any, value: Any, indices: Sequence[Any]
) -> tuple[Any, list[Any]]:
    """The address and the shape of an element, or a row, of a C-contiguous array."""
    position = context.data_model_manager[kind].get_field_position
    shape = [builder.extract_value(value, [position("shape"), k]) for k in range(1, kind.ndim)]
    offset = indices[0]
    for axis, extent in enumerate(shape, 1):
        offset = builder.mul(offset, extent)
        if axis < len(indices):
            offset = builder.add(offset, indices[axis])
    data = builder.extract_value(value, position("data"))
    return builder.gep(data, [offset]), shape[len(indices) - 1 :]
