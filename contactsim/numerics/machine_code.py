"""A kernel's machine code. This is the only file that leans on Numba's private classes.

It does so for two gains. Left alone, Numba optimises each function with all that it calls, and
again for each of its callers, which doubles the time of a first start. And its own cache notices
edits to one file only, ignores its own settings, and fails when damaged.
"""

import contextlib
import functools
import gc
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import codegen, compiler, compiler_lock, serialize, targetconfig

from contactsim.numerics.cache import cached, fingerprint, say_once, source_digest, source_file

_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
_log = logging.getLogger(__name__)

ON_COMPILING = ContextVar[Callable[[], object]]("on_compiling", default=lambda: None)
"""What is called before a kernel is compiled, since the cache lacks it."""


def machine_code(function: Callable[..., Any], entry: Any, kind: Any) -> Any:
    """Numba's result for `entry`, the dispatcher that calls `function` on arguments of a kind."""
    signature = numba.typeof(kind), numba.int64

    def compile_now() -> Any:
        say_once("First start: compiling the simulator, for a minute or two.")
        _log.warning("  compiling %s", function.__name__)
        ON_COMPILING.get()()
        with rare_collections():
            entry.compile(signature)
        return entry.overloads[signature]

    if "<" in function.__qualname__ or not source_file(function.__module__):
        return compile_now()  # no file tells one closure, or one typed-in function, from the next
    wrapping = source_digest(entry.py_func.__module__), entry.targetoptions["nogil"]
    key = fingerprint(function, kind), wrapping, _toolchain(entry.targetctx)
    name = f"kernels/{function.__name__}"
    stored = cached(name, repr(key).encode(), lambda: _to_bytes(compile_now()))
    if signature in entry.overloads:
        return entry.overloads[signature]
    return _from_bytes(stored, entry.targetctx) if stored else compile_now()


@functools.lru_cache(64)
def address_of(library: Any, name: str) -> int:
    """Where a function of some machine code begins."""
    return library.get_pointer_to_function(name)


def _toolchain(target: Any) -> tuple[Any, ...]:
    """All else that the machine code depends on, the processor included."""
    numba.config.reload_config()  # as compiling does
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    return versions, settings, target.codegen().magic_tuple()


@compiler_lock.global_compiler_lock
def _to_bytes(code: Any) -> bytes:
    """Empty if it holds an address in this process, such as that of a large global array."""
    return b"" if code.library.has_dynamic_globals else serialize.dumps(code._reduce())


@compiler_lock.global_compiler_lock
def _from_bytes(stored: bytes, target: Any) -> Any:
    target.refresh()
    return compiler.CompileResult._rebuild(target, *pickle.loads(stored))


@contextlib.contextmanager
def rare_collections() -> Iterator[None]:
    """Compiling makes so many objects that collecting them would take a tenth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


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
    """Stops at a function's intermediate code."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Callee(target.codegen(), "callee"), *rest)

    def define_pipelines(self) -> Any:
        """Numba compiles a callee anew for each set of its caller's flags, so all show the same."""
        targetconfig.ConfigStack().top().forceinline = True  # a copy: its own are left alone
        return super().define_pipelines()


class KernelCompiler(compiler.Compiler):
    """Optimises a kernel with all that it calls, once."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = _Whole(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)
