"""numba's compiler, with the package's own type inference, lowering and linking."""

from typing import Any

from numba.core import compiler, compiler_machinery, typed_passes, untyped_passes
from numba.core.errors import TypingError

from pathopt.core import collector, progress
from pathopt.core.jit import inference, memory
from pathopt.core.jit.checks import is_checked, is_user_code
from pathopt.core.jit.hooks import require_hooks, unsupported
from pathopt.core.jit.library import Library
from pathopt.core.jit.tuning import TunedLower

OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": False, "no_cfunc_wrapper": True}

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


class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "pathopt_lowering"
    lowering_class = TunedLower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_Lowering)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        if is_user_code(function) or is_checked():
            state.flags.boundscheck = True
            state.targetctx = state.targetctx.subtarget(enable_boundscheck=True)
        elif function.__code__.co_exceptiontable:
            raise TypingError(
                f"{function.__qualname__} is unchecked, so it can have no try or with"
            )
        else:
            state.typingctx = inference.remembering(state.typingctx)
            state.targetctx = state.targetctx.subtarget(
                typing_context=state.typingctx, get_abi_sizeof=memory.size_of
            )
        state.library = Library(state.targetctx.codegen(), function.__qualname__)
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


require_hooks(typed_passes.NativeLowering, "lowering_class")
require_hooks(compiler.CompilerBase, "compile_extra", "define_pipelines")
