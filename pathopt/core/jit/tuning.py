"""numba's lowering to LLVM, tuned for loops over the few coordinates of a configuration."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering

from pathopt.core.jit import memory
from pathopt.core.jit.checks import is_checked
from pathopt.core.jit.hooks import require_hooks


class TunedLower(lowering.Lower):  # type: ignore[misc]
    def emit_environment_object(self) -> None:
        """Few callees use their environment, which holds Python objects. Those declare it."""
        if not self.flags.no_compile:
            super().emit_environment_object()

    def post_lower(self) -> None:
        super().post_lower()
        source = self.func_ir.func_id.func
        self.library.needs_environment = self.fndesc.env_name in self.module.globals
        self.library.calls_unknown_code = is_checked() or self._calls_unknown_code()
        if self.flags.no_compile and hasattr(source, "inline"):
            self.function.attributes.add("alwaysinline")
        for kind, value in zip(self.fndesc.argtypes, self.fnargs, strict=True):
            if hasattr(kind, "struct") and isinstance(value, ir.Argument):
                memory.mark_readable(value, kind.struct._words)
        if self.flags.no_cpython_wrapper and not self.flags.no_compile:  # a virtual method
            self.library.only_symbol = self.fndesc.llvm_func_name
        _hint_loops(self.function, unroll=hasattr(source, "unrolled"))
        memory.mark_data(self.function)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        """LLVM leaves ``int(nan)`` undefined, and would drop the bounds check of such an index."""
        if is_checked() and isinstance(self.typeof(name), types.Integer):
            value = ir.Instruction(self.builder.block, value.type, "freeze", [value])
            self.builder._insert(value)
        super().storevar(value, name, argidx)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if not self._is_plain(signature):
            return super().lower_getitem(result, expr, array, index, _unsigned(signature))
        context, builder, item = self.context, self.builder, signature.return_type
        address, shape = self._locate(array, index)
        if shape:
            value = memory.array(context, builder, item, address, shape)
        else:
            value = context.unpack_value(builder, item, address, _alignment(signature.args[0]))
        return context.cast(builder, value, item, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        kind = signature.args[0]
        if not self._is_plain(signature) or _integer_axes(signature) < kind.ndim:
            return super().lower_setitem(array, index, value, _unsigned(signature))
        address, _ = self._locate(array, index)
        item = self._load(value, kind.dtype)
        return self.context.pack_value(self.builder, kind.dtype, item, address, _alignment(kind))

    def _calls_unknown_code(self) -> bool:
        steps = (step for block in self.function.blocks for step in block.instructions)
        callees = (step.callee for step in steps if isinstance(step, ir.CallInstr))
        by_address = any(not isinstance(callee, ir.Function) for callee in callees)
        return by_address or any(
            isinstance(t, types.Dispatcher) for t in self.fndesc.typemap.values()
        )

    def _is_plain(self, signature: Any) -> bool:
        """Is this an element or a row of a contiguous array, with no bounds to check?"""
        unchecked = not is_checked() and not self.context.enable_boundscheck
        return unchecked and _integer_axes(signature) > 0 and signature.args[0].layout == "C"

    def _locate(self, array: Any, index: Any) -> tuple[Any, list[Any]]:
        if isinstance(kind := self.typeof(index.name), types.BaseTuple):
            packed = self._load(index, types.UniTuple(types.intp, len(kind)))
            indices = cgutils.unpack_tuple(self.builder, packed)
        else:
            indices = [self._load(index, types.intp)]
        kind, value = self.typeof(array.name), self.loadvar(array.name)
        return memory.locate(self.context, self.builder, kind, value, indices)

    def _load(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)


def _hint_loops(function: Any, *, unroll: bool) -> None:
    """Loops of unknown length run two or seven times: unrolling them only slows them down."""
    module = function.module
    hints = [
        module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
        module.add_metadata(["llvm.loop.isvectorized", ir.IntType(32)(1)]),
    ]
    if unroll:
        hints.append(module.add_metadata(["llvm.loop.unroll.full"]))
    loop = ir.MDValue(module, hints, name=str(len(module.metadata)))
    loop.operands = (loop, *hints)  # LLVM knows a loop's hints by this self-reference
    for block in function.blocks:
        if isinstance(block.terminator, ir.Branch | ir.ConditionalBranch):
            block.terminator.set_metadata("llvm.loop", loop)


def _integer_axes(signature: Any) -> int:
    """How many integers index the array; or 0, if it is no array or an index is no integer."""
    container, index, *_ = signature.args
    axes = index if isinstance(index, types.BaseTuple) else [index]
    by_integers = all(isinstance(axis, types.Integer) for axis in axes)
    return len(axes) if by_integers and isinstance(container, types.Array) else 0


def _unsigned(signature: Any) -> Any:
    """Our kernels never index from the end, so spare each access the test for a negative index."""
    if is_checked() or not _integer_axes(signature):
        return signature
    container, index, *rest = signature.args
    is_one = isinstance(index, types.Integer)
    unsigned = types.uintp if is_one else types.UniTuple(types.uintp, len(index))
    return signature.replace(args=(container, unsigned, *rest))


def _alignment(array: Any) -> int | None:
    return None if array.aligned else 1


require_hooks(lowering.Lower, "emit_environment_object", "post_lower", "storevar")
require_hooks(lowering.Lower, "lower_getitem", "lower_setitem")
