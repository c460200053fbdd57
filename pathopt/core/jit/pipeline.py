"""numba's compiler, tuned for loops over the few coordinates of a configuration.

The package's own kernels index arrays unchecked. A user's kernel is *checked*: it gets bounds
checks and ordinary negative indices, and so do the package's functions where it calls them.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import compiler, compiler_machinery, lowering, targetconfig, typed_passes

from pathopt.core import collector
from pathopt.core.jit.hooks import require_hooks, unsupported
from pathopt.core.jit.library import Library

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def is_user_code(definition: Any) -> bool:
    """Was this function or class defined outside the package?"""
    return str(definition.__module__).partition(".")[0] != "pathopt"


def is_checked() -> bool:
    """Is the function that is being compiled a user's, or called by one?"""
    flags = targetconfig.ConfigStack.top_or_none()
    return bool(flags and flags.boundscheck)


def mark_memory(access: Any, kind: str) -> None:
    """Tell LLVM that a load or a store never touches memory of another kind."""
    module, start = access.module, ir.IntType(64)(0)
    node = module.add_metadata([kind, module.add_metadata(["pathopt"]), start])
    access.set_metadata("tbaa", module.add_metadata([node, node, start]))


def _unsigned(signature: Any) -> Any:
    """Our kernels never index from the end, so spare each access the test for a negative index."""
    container, index, *rest = signature.args
    if is_checked() or not isinstance(container, types.Array):
        return signature
    if isinstance(index, types.Integer):
        index = types.uintp
    elif isinstance(index, types.BaseTuple) and all(isinstance(i, types.Integer) for i in index):
        index = types.UniTuple(types.uintp, len(index))
    return signature.replace(args=(container, index, *rest))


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
                if isinstance(step, ir.StoreInstr) and "tbaa" not in step.metadata:
                    mark_memory(step, "data")

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        """LLVM leaves ``int(nan)`` undefined, and would drop the bounds check of such an index."""
        if is_checked() and isinstance(self.typeof(name), types.Integer):
            value = ir.Instruction(self.builder.block, value.type, "freeze", [value])
            self.builder._insert(value)
        super().storevar(value, name, argidx)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(result, expr, array, index, _unsigned(signature))

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(array, index, value, _unsigned(signature))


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
        self.state.library = Library(self.state.targetctx.codegen(), function.__qualname__)
        with collector.paused():
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        if typed_passes.NativeLowering not in dict(manager.passes):
            raise unsupported("the compiler has no NativeLowering pass")
        manager.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in manager.passes
        ]
        manager.finalize()
        return [manager]


require_hooks(lowering.Lower, "post_lower", "storevar", "lower_getitem", "lower_setitem")
require_hooks(typed_passes.NativeLowering, "lowering_class")
require_hooks(compiler.CompilerBase, "compile_extra", "define_pipelines")
