"""numba's compiler, tuned for loops over the few coordinates of a configuration.

The package's own kernels index arrays unchecked. A user's kernel is *checked*: it gets bounds
checks and ordinary negative indices, and so do the package's functions where it calls them.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import (
    cgutils,
    compiler,
    compiler_machinery,
    lowering,
    targetconfig,
    typed_passes,
    untyped_passes,
)

from pathopt.core import collector, progress
from pathopt.core.jit import inference, memory
from pathopt.core.jit.hooks import require_hooks, unsupported
from pathopt.core.jit.library import Library

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# The package's kernels have no closures, ``with`` blocks, array expressions or reference counts.
_NOT_NEEDED = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.RewriteDynamicRaises,
    typed_passes.NopythonRewrites,
    typed_passes.NoPythonSupportedFeatureValidation,
    typed_passes.IRLegalization,
}


def is_user_code(definition: Any) -> bool:
    """Was this function or class defined outside the package?"""
    return str(definition.__module__).partition(".")[0] != "pathopt"


def is_checked() -> bool:
    """Is the function that is being compiled a user's, or called by one?"""
    flags = targetconfig.ConfigStack.top_or_none()
    return bool(flags and flags.boundscheck)


def _stores_data(step: Any) -> bool:
    is_plain_store = isinstance(step, ir.StoreInstr) and not step.metadata
    return is_plain_store and not isinstance(step.operands[1], ir.AllocaInstr)


def _alignment(array: Any) -> int | None:
    return None if array.aligned else 1


class _TunedLower(lowering.Lower):  # type: ignore[misc]
    def emit_environment_object(self) -> None:
        if not self.flags.no_compile:
            super().emit_environment_object()

    def post_lower(self) -> None:
        """Loops of unknown length run two or seven times: unrolling them only slows them down."""
        super().post_lower()
        module = self.module
        self.library.needs_environment = self.context.get_env_name(self.fndesc) in module.globals
        if self.flags.no_compile and hasattr(self.func_ir.func_id.func, "inline"):
            self.function.attributes.add("alwaysinline")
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
            for step in block.instructions:
                if _stores_data(step):
                    memory.mark(step, "data")

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        """LLVM leaves ``int(nan)`` undefined, and would drop the bounds check of such an index."""
        if is_checked() and isinstance(self.typeof(name), types.Integer):
            value = ir.Instruction(self.builder.block, value.type, "freeze", [value])
            self.builder._insert(value)
        super().storevar(value, name, argidx)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if not self._indexes_directly(array, index):
            return super().lower_getitem(result, expr, array, index, signature)
        context, builder, kind = self.context, self.builder, signature.return_type
        address, shape = self._locate(array, index)
        if shape:
            value = memory.array(context, builder, kind, address, shape)
        else:
            value = context.unpack_value(
                builder, kind, address, _alignment(self.typeof(array.name))
            )
        return context.cast(builder, value, kind, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        kind = self.typeof(array.name)
        if not self._indexes_directly(array, index) or len(self._axes(index)) < kind.ndim:
            return super().lower_setitem(array, index, value, signature)
        address, _ = self._locate(array, index)
        item = self._load(value, kind.dtype)
        return self.context.pack_value(self.builder, kind.dtype, item, address, _alignment(kind))

    def _indexes_directly(self, array: Any, index: Any) -> bool:
        """Our kernels never index from the end, so spare them the test for a negative index."""
        kind, axes = self.typeof(array.name), self._axes(index)
        is_plain = isinstance(kind, types.Array) and kind.layout == "C" and len(axes) > 0
        by_integers = all(isinstance(axis, types.Integer) for axis in axes)
        return is_plain and by_integers and not self.context.enable_boundscheck

    def _axes(self, index: Any) -> Any:
        kind = self.typeof(index.name)
        return kind if isinstance(kind, types.BaseTuple) else [kind]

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


class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "pathopt_lowering"
    lowering_class = _TunedLower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_Lowering)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        # numba compiles a callee once for each set of flags, so our own callers keep their speed.
        if is_user_code(function) or is_checked():
            self.state.flags.boundscheck = True
            self.state.targetctx = self.state.targetctx.subtarget(enable_boundscheck=True)
        else:
            self.state.typingctx = typing = inference.remembering(self.state.typingctx)
            self.state.targetctx = self.state.targetctx.subtarget(
                typing_context=typing, get_abi_sizeof=memory.size_of
            )
        self.state.library = Library(self.state.targetctx.codegen(), function.__qualname__)
        with collector.paused(), progress.compiling(function.__qualname__):
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        if typed_passes.NativeLowering not in dict(manager.passes):
            raise unsupported("the compiler has no NativeLowering pass")
        manager.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in manager.passes
            if self.state.flags.boundscheck or step not in _NOT_NEEDED
        ]
        manager.finalize()
        return [manager]


require_hooks(lowering.Lower, "post_lower", "storevar", "lower_getitem", "lower_setitem")
require_hooks(typed_passes.NativeLowering, "lowering_class")
require_hooks(compiler.CompilerBase, "compile_extra", "define_pipelines")
