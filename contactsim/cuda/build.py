"""Compiles and links a kernel for a kind of GPU. It needs no device, and is cached on disk."""

import json
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from contactsim.numerics.cache import cached, fingerprint, say_once, source_digest


class DeviceCode(NamedTuple):
    """A linked kernel, with what its assembler reports."""

    entry: str  # the name by which the driver finds it
    registers: int  # of a thread
    stack: int  # bytes of a thread
    spills: int  # bytes of registers that are stored to the stack, summed over its functions
    cubin: bytes


def device_code(function: Callable[..., Any], kind: Any, capability: int) -> DeviceCode:
    """What runs a function on packed arguments of a Numba type. An H100's `capability` is 90.

    A launch passes it nothing but two addresses, so the code suits every version of Python, NumPy
    and Numba, and can be built on one machine for another.
    """

    def build() -> bytes:
        say_once("First start on this kind of GPU: compiling for it, for some minutes.")
        *facts, cubin = _link(_compile(function, kind, capability), capability)
        return json.dumps(facts).encode() + b"\n" + cubin

    facts, _, cubin = cached(*cache_key(function, kind, capability), build).partition(b"\n")
    return DeviceCode._make([*json.loads(facts), cubin])


def cache_key(function: Callable[..., Any], kind: Any, capability: int) -> tuple[str, bytes]:
    """The name and the key under which that code is cached."""
    key = fingerprint(function, kind), *map(source_digest, (__name__, "contactsim.cuda.team"))
    return f"gpu/{function.__name__}-sm{capability}", repr(key).encode()


def _compile(function: Callable[..., Any], kind: Any, capability: int) -> bytes:
    """To NVVM's intermediate code.

    numba-cuda 0.30 names `row_stack`, which NumPy 2.5 has dropped, and asks the device for its
    capability even when it is given one. Both get a stand-in while it compiles.
    """
    device = SimpleNamespace(compute_capability=divmod(capability, 10))
    with (
        mock.patch.object(np, "row_stack", np.vstack, create=True),
        mock.patch("numba.cuda.dispatcher.get_current_device", lambda: device),
    ):
        from numba import cuda

        from contactsim.cuda import team

        team.make_portable()
        options = {"device": False, "abi": "numba", "output": "ltoir"}
        entry = team.launched(function, kind)
        return cuda.compile(entry, team.SIGNATURE, cc=device.compute_capability, **options)[0]


def _link(code: bytes, capability: int) -> DeviceCode:
    """With CUDA's own library, which has the grid's barrier."""
    from cuda.bindings import nvjitlink
    from numba.cuda.cudadrv.libs import get_cudalib

    options = [f"-arch=sm_{capability}", "-lto", "-Xptxas=-v", "-verbose"]
    linker = nvjitlink.create(len(options), options)
    nvjitlink.add_data(linker, nvjitlink.InputType.LTOIR, code, len(code), "kernel")
    nvjitlink.add_file(linker, nvjitlink.InputType.LIBRARY, get_cudalib("cudadevrt", static=True))
    nvjitlink.complete(linker)
    cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
    nvjitlink.get_linked_cubin(linker, cubin)
    log = bytearray(nvjitlink.get_info_log_size(linker))
    nvjitlink.get_info_log(linker, log)
    nvjitlink.destroy(linker)

    def numbers(pattern: str) -> list[int]:
        return [*map(int, re.findall(pattern, log.decode()))]

    return DeviceCode(
        entry=re.findall(r"entry function '(\w*teamwork\w*)'", log.decode())[0],
        registers=max(numbers(r"(?i)used (\d+) registers")),
        stack=max(numbers(r"(\d+) (?:bytes )?(?:cumulative )?stack")),
        spills=sum(numbers(r"(\d+) bytes spill stores")),
        cubin=bytes(cubin),
    )
