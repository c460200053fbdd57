"""LLVM's part of compiling: link a kernel with all that it calls, then optimise and emit it once.

numba would optimise every function and generate its machine code, and then do both again in each
of its callers, all the way up.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import cgutils, codegen

from pathopt.core.jit.hooks import require_hooks


class Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The code of one function, which stays as it was lowered until someone needs to run it."""

    needs_environment = False
    only_symbol: str | None = None  # of a function that is only ever called by its address
    calls_unknown_code = False  # a virtual method, or a function that was compiled apart

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        require_hooks(self, "_final_module", "_finalized")
        self.enable_object_caching()
        self.callees: dict[Any, None] = {}  # an ordered set, so that the same code comes out

    def add_ir_module(self, module: Any) -> None:
        self._final_module.link_in(llvm.parse_assembly(cgutils.normalize_ir_text(str(module))))

    def add_linking_library(self, library: Any) -> None:
        self.callees[library] = None

    def finalize(self) -> None:
        exports = {f.name for f in self._final_module.functions if not f.is_declaration}
        reached = list(self.callees)
        for library in reached:
            if isinstance(library, Library) and not library._finalized:
                self._final_module.link_in(library._final_module, preserve=True)
                reached += [callee for callee in library.callees if callee not in reached]
            else:
                super().add_linking_library(library)
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in exports:
                function.linkage = "linkonce_odr"  # so that it goes, once it has been inlined
        super().finalize()

    def may_call_virtuals(self) -> bool:
        reached = [self]
        for library in reached:
            reached += [c for c in library.callees if isinstance(c, Library) and c not in reached]
        return any(library.calls_unknown_code for library in reached)

    def imports(self) -> list[str]:
        """The symbols that the finished code expects the process to have."""
        values = *self._final_module.functions, *self._final_module.global_variables
        return [v.name for v in values if v.is_declaration and not v.name.startswith("llvm.")]

    def serialize_using_object_code(self) -> Any:
        """Beside machine code numba keeps bitcode, for callers to inline. It is slow to load."""
        if self.only_symbol is None:
            return super().serialize_using_object_code()
        stub = llvm.parse_assembly(f'define void @"{self.only_symbol}"() {{ unreachable }}')
        return self.name, "object", (self._get_compiled_object(), stub.as_bitcode())

    def _optimize_final_module(self) -> None:
        """numba makes two more rounds of passes, for reference counts that kernels do not have."""
        self._final_module.verify()
        passes, builder = self.codegen._module_pass_manager()
        passes.run(self._final_module, builder)


require_hooks(codegen.JITCodeLibrary, "_optimize_final_module", "_get_compiled_object")
require_hooks(codegen.JITCodeLibrary, "serialize_using_object_code")
require_hooks(codegen.JITCPUCodegen, "_module_pass_manager")
