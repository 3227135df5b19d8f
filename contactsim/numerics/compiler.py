"""How Python functions become machine code.

`compiled` marks a function that compiled code may call, on the CPU or on CUDA. It stays an
ordinary Python function, so tests and debuggers can run it. `Kernel` is a way in from Python.
Compiled code allocates nothing: it gets named tuples of arrays, and its small vectors are tuples.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic, overload

from contactsim.numerics.machine_code import CalleeCompiler, KernelCompiler, machine_code
from contactsim.numerics.packing import pack
from contactsim.numerics.references import referring, repacking, unpacking

Array = np.ndarray[Any, Any]
Record = Any
"""One element of a structured array, whose fields read as attributes."""
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,  # C calls nothing here, and a way in takes a tenth of the compiling
}
_unpack, _repack = intrinsic(unpacking), intrinsic(repacking)
_PACKED = object()  # under whose id a deep copy keeps the rows that it has packed

_TYPES: dict[Any, Any] = {}  # of kernels' arguments, by their signatures

PORTABLE: list[tuple[Callable[..., Any], Callable[..., Any], bool]] = []
"""Each function of compiled code, what picks its body by the types, and whether it is inlined."""

GPU_BODIES: dict[Callable[..., Any], Callable[..., Any]] = {}
"""Those that have another body on a GPU."""


def implement(name: Callable[..., Any], choose: Callable[..., Any], inline: bool = True) -> None:
    """In compiled code, let a call of `name` run the function `choose(*argument_types)`."""
    overload(
        name,
        jit_options={**_OPTIONS, "forceinline": inline, "pipeline_class": CalleeCompiler},
        strict=False,
    )(choose)
    PORTABLE.append((name, choose, inline))


def compiled(function: Function) -> Function:
    """Make a function callable from compiled code."""
    implement(function, lambda *_: function, inline=False)
    return function


def inlined(function: Function) -> Function:
    """Like `compiled`, for a function so small that a call would cost more than its body."""
    implement(function, lambda *_: function)
    return function


def on_gpu(name: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a function of compiled code another body on a GPU.

    That is for the few whose best order of work on one lane leaves nothing for other lanes to do.
    """

    def register(body: Function) -> Function:
        GPU_BODIES[name] = body
        return body

    return register


def typed_like(argument: Any, value: Any, row: Array) -> Any:
    """A named tuple made by compiled code on the CPU, with the type of an argument of its class.

    So what takes either is compiled once. It lives in `row`, which is as long as `pack(argument)`.
    """
    return value


implement(typed_like, lambda *_: lambda argument, value, row: _repack(argument, value, row))


def _type_of(arguments: tuple[Any, ...]) -> Any:
    """As `numba.typeof`, which takes milliseconds, and would be most of adding an object."""
    if (key := _signature(arguments)) not in _TYPES:
        _TYPES[key] = numba.typeof(arguments)
    return _TYPES[key]


def _signature(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value), *map(_signature, value)
    if isinstance(value, np.ndarray):
        return type(value), value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    return type(value)


class Kernel:
    """A function that Python calls, compiled for the CPU on first use and cached on disk.

    It returns a truth value, or nothing. Only while a `threaded` one runs can other threads.
    """

    def __init__(self, function: Callable[..., Any], threaded: bool = False) -> None:
        self.function, self._threaded = function, threaded
        self._codes: dict[Any, Any] = {}
        if all(function is not known for known, *_ in PORTABLE):
            compiled(function)

    def bind(self, *arguments: Any) -> "Call":
        """Fix the arguments. They are looked at here, once, so the call takes no time."""
        call = self.defer(*arguments)
        _ = call.entry
        return call

    def defer(self, *arguments: Any) -> "Call":
        """As `bind`, but it is compiled only if the CPU comes to run it."""
        kind = _type_of(arguments)
        return Call(self.function, arguments, kind, functools.cache(lambda: self._code(kind)))

    def _code(self, kind: Any) -> Any:
        if kind not in self._codes:
            self._codes[kind] = machine_code(self.function, self._entry, referring(kind))
        return self._codes[kind]

    def __call__(self, *arguments: Any) -> bool:
        return self.bind(*arguments)()

    @functools.cached_property
    def _entry(self) -> Any:
        function = self.function

        def entry(kind: Any, address: int) -> bool:
            return bool(function(*_unpack(kind, address)))

        entry.__name__ = entry.__qualname__ = function.__name__
        options = {"nogil": self._threaded, "pipeline_class": KernelCompiler}
        return numba.njit(**options, **_OPTIONS)(entry)


class Call:
    """A kernel and its arguments, of a Numba type. A deep copy works on copies of the arrays."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        kind: Any,
        code: Callable[[], Any],
        words: Array | None = None,
    ) -> None:
        self.function, self.arguments, self.kind, self.code = function, arguments, kind, code
        self._words = pack(arguments) if words is None else words
        self.address = self._words.ctypes.data

    @functools.cached_property
    def entry(self) -> Callable[[None, int], bool]:
        """The machine code, as Python calls it."""
        return self.code().entry_point

    def __call__(self) -> bool:
        return self.entry(None, self.address)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Call":
        """Stages share most of their arguments, so each is packed once in a copy."""
        arguments, rows = copy.deepcopy(self.arguments, memo), memo.setdefault(id(_PACKED), {})
        for argument in arguments:
            if id(argument) not in rows:
                rows[id(argument)] = pack(argument)
        words = np.concatenate([rows[id(argument)] for argument in arguments])
        return Call(self.function, arguments, self.kind, self.code, words)
