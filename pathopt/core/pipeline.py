"""numba's compiler, tuned for loops over the few coordinates of a configuration."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import compiler, compiler_machinery, lowering, typed_passes


def _unsigned(signature: Any) -> Any:
    """Kernels never index from the end, so spare each access the test for a negative index."""
    container, index, *rest = signature.args
    if not isinstance(container, types.Array):
        return signature
    if isinstance(index, types.Integer):
        index = types.uintp
    elif isinstance(index, types.BaseTuple) and all(isinstance(i, types.Integer) for i in index):
        index = types.UniTuple(types.uintp, len(index))
    return signature.replace(args=(container, index, *rest))


class _Lower(lowering.Lower):  # type: ignore[misc]
    def post_lower(self) -> None:
        """Loops of unknown length run two or seven times: unrolling them only slows them down."""
        super().post_lower()
        module = self.module
        hints = [
            module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
            module.add_metadata(["llvm.loop.isvectorized", ir.IntType(32)(1)]),
        ]
        if hasattr(self.func_ir.func_id.func, "unrolled"):
            hints.append(module.add_metadata(["llvm.loop.unroll.full"]))
        loop = ir.MDValue(module, hints, name=str(len(module.metadata)))
        loop.operands = (loop, *hints)  # LLVM knows a loop's hints by this self-reference
        for block in self.function.blocks:
            if isinstance(block.terminator, ir.Branch | ir.ConditionalBranch):
                block.terminator.set_metadata("llvm.loop", loop)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(result, expr, array, index, _unsigned(signature))

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(array, index, value, _unsigned(signature))


class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "pathopt_lowering"
    lowering_class = _Lower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_Lowering)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in manager.passes
        ]
        manager.finalize()
        return [manager]
