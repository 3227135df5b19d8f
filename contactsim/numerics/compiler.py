"""How Python functions become machine code, and where that code is kept between starts.

`compiled` marks a function that compiled code may call, on the CPU or on CUDA. It stays an
ordinary Python function, so tests and debuggers can run it. `Kernel` is a way in from Python.
Compiled code allocates nothing: it gets named tuples of arrays, and its small vectors are tuples.
"""

import contextlib
import copy
import fcntl
import functools
import gc
import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic, overload

from contactsim.numerics.callees import CalleeCompiler, KernelCompiler
from contactsim.numerics.packing import pack, unpacking

Array = np.ndarray[Any, Any]
Record = Any
"""One element of a structured array, whose fields read as attributes."""
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
_PACKAGE = Path(__file__).parents[1]
_log = logging.getLogger(__name__)
_unpack = intrinsic(unpacking)

PORTABLE: list[tuple[Callable[..., Any], Callable[..., Any]]] = []
"""Each function of compiled code, with what picks its body from the argument types."""


def implement(name: Callable[..., Any], choose: Callable[..., Any], inline: bool = True) -> None:
    """In compiled code, let a call of `name` run the function `choose(*argument_types)`."""
    overload(
        name,
        jit_options={**_OPTIONS, "forceinline": inline, "pipeline_class": CalleeCompiler},
        strict=False,
    )(choose)
    PORTABLE.append((name, choose))


def compiled(function: Function) -> Function:
    """Make a function callable from compiled code."""
    implement(function, lambda *_: function, inline=False)
    return function


def inlined(function: Function) -> Function:
    """Like `compiled`, for a function so small that a call would cost more than its body."""
    implement(function, lambda *_: function)
    return function


class Kernel:
    """A function that Python calls, compiled for the CPU on first use and cached on disk.

    It returns a truth value, or nothing. Only while a `threaded` one runs can other threads.
    """

    def __init__(self, function: Callable[..., Any], threaded: bool = False) -> None:
        self.function, self._threaded = function, threaded
        if all(function is not known for known, _ in PORTABLE):
            compiled(function)

    def bind(self, *arguments: Any) -> "Call":
        """Fix the arguments. They are looked at here, once, so the call takes no time."""
        kind = numba.typeof(arguments)
        signature, dispatcher = (numba.typeof(kind), numba.int64), self._dispatcher
        if signature not in dispatcher.overloads:
            announcing = numba.core.event.install_listener("numba:compile", _Announcer(dispatcher))
            with _taking_turns(self._folder), announcing, _rare_collections():
                dispatcher.compile(signature)
        return Call(self.function, arguments, dispatcher.overloads[signature])

    def __call__(self, *arguments: Any) -> bool:
        return self.bind(*arguments)()

    @property
    def _folder(self) -> Path:
        """Numba notices edits to one file only; the folder's name covers the kernel's callees."""
        return cache_folder() / source_digest(self.function.__module__)

    @functools.cached_property
    def _dispatcher(self) -> Any:
        function = self.function

        def entry(kind: Any, address: int) -> bool:
            return bool(function(*_unpack(kind, address)))

        entry.__name__ = entry.__qualname__ = function.__name__
        options = {"cache": True, "nogil": self._threaded, "pipeline_class": KernelCompiler}
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._folder)
        try:
            return numba.njit(no_cfunc_wrapper=True, **options, **_OPTIONS)(entry)
        finally:
            numba.config.CACHE_DIR = users_folder


class Call:
    """A kernel and its arguments. A deep copy works on copies of the arrays."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...], code: Any) -> None:
        self.function, self.arguments, self.code = function, arguments, code
        self._words = pack(arguments)
        self.address, self._entry = self._words.ctypes.data, code.entry_point

    @property
    def kind(self) -> Any:
        """The Numba type of its arguments."""
        return self.code.signature.args[0].instance_type

    def __call__(self) -> bool:
        return self._entry(None, self.address)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Call":
        return Call(self.function, copy.deepcopy(self.arguments, memo), self.code)


def cache_folder() -> Path:
    """Where compiled kernels and prepared meshes are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "contactsim"


@contextlib.contextmanager
def _taking_turns(folder: Path) -> Iterator[None]:
    """Of the processes that need a kernel, one compiles it, and the rest then load it."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # without a cache that can be written, each compiles
            folder.mkdir(parents=True, exist_ok=True)
            fcntl.flock(held.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """Compiling makes so many objects that collecting them would take a tenth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _Announcer(numba.core.event.Listener):
    """Tells the user why a first start is slow. Loading from the cache raises no event."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"] is self._dispatcher:
            _explain_once()
            _log.warning("  compiling %s", self._dispatcher.__name__)

    def on_end(self, event: Any) -> None:
        pass


@functools.cache
def _explain_once() -> None:
    _log.warning(
        "First start: compiling the simulator, for a minute or two. Later starts skip this."
    )


@functools.cache
def source_digest(module: str) -> str:
    """A hash of a module's source and of all the package's modules that it imports, in turn."""
    sources: dict[str, bytes] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        path = _PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")
        if name not in sources and path.is_file():
            sources[name] = path.read_bytes()
            pending += re.findall(r"^from (contactsim\S+) import", sources[name].decode(), re.M)
    return hashlib.sha256(b"".join(sources.values())).hexdigest()[:16]
