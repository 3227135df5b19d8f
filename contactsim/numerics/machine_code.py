"""A kernel's machine code, from the cache if it is there, and else from Numba.

Numba's own cache notices edits to one file only, ignores its own settings, and fails when damaged.
"""

import contextlib
import gc
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import compiler, compiler_lock, serialize

from contactsim.numerics.cache import cached, fingerprint, say_once, source_digest, source_file

_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
_log = logging.getLogger(__name__)


def machine_code(function: Callable[..., Any], entry: Any, kind: Any) -> Any:
    """Numba's result for `entry`, the dispatcher that calls `function` on arguments of a kind."""
    signature = numba.typeof(kind), numba.int64

    def compile_now() -> Any:
        say_once("First start: compiling the simulator, for a minute or two.")
        _log.warning("  compiling %s", function.__name__)
        with _rare_collections():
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
def _rare_collections() -> Iterator[None]:
    """Compiling makes so many objects that collecting them would take a tenth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
