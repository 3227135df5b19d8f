"""Has Numba optimise a kernel, and make its machine code, once and as a whole.

Left alone, it does both for each function, with all that the function calls, and again for each of
its callers. That doubles the time of a first start.
"""

from typing import Any

from numba.core import codegen, compiler


class _Callee(codegen.JITCodeLibrary):
    """A function's intermediate code alone. Python cannot call it."""

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return _NoEngine(self._codegen)


class _NoEngine:
    """The code generator, for code that it will not be running."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, *_: Any) -> None:
        pass


class _Whole(codegen.JITCodeLibrary):
    def add_linking_library(self, library: Any) -> None:
        """With all that it calls."""
        if library not in self._linking_libraries:
            for callee in library._linking_libraries if isinstance(library, _Callee) else ():
                self.add_linking_library(callee)
            self._linking_libraries.insert(0, library)  # the linker drops what nothing calls yet

    def _optimize_final_module(self) -> None:
        """A private function loses the arguments that it does not read, which may be hundreds."""
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._optimize_final_module()


class CalleeCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Callee(target.codegen(), "callee"), *rest)


class KernelCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = _Whole(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)
