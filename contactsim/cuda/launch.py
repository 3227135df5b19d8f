"""Launches a function for each of many packed arguments, with teams that suit their size.

CuPy makes the launches and the copies alike, on its current stream, so they happen in order.
"""

import functools
import tempfile
from collections.abc import Callable
from typing import Any

import cupy
import numba
import numpy as np

from contactsim.cuda.build import device_code
from contactsim.cuda.memory import Mirror
from contactsim.numerics.compiler import Array
from contactsim.numerics.packing import pack

FEWEST_THREADS, MOST_THREADS = 32, 256  # of a block: any more, and its registers might not fit
FEWEST_BLOCKS = 4  # of threads: a problem that cannot fill so many is not worth a grid's barriers


class Launcher:
    """For up to `count` arguments like `sample`, of problems with `size` blocks of velocities."""

    def __init__(
        self, function: Callable[..., Any], sample: tuple[Any, ...], size: int, count: int
    ) -> None:
        device = cupy.cuda.Device()
        self._kernel = load(function, numba.typeof(sample), int(device.compute_capability))
        self.threads = min(max(1 << (size - 1).bit_length(), FEWEST_THREADS), MOST_THREADS)
        """Of a block."""
        self._shared = 8 * (self.threads + 1)  # bytes
        occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
        resident = occupancy(self._kernel.kernel.ptr, self.threads, self._shared)
        resident *= device.attributes["MultiProcessorCount"]
        blocks = min(-(-size // self.threads), resident, self.threads)
        whole_device = blocks >= FEWEST_BLOCKS and count < blocks
        self.grid = (blocks, 1) if whole_device else (1, min(count, resident))
        """The blocks of a team, and the teams."""
        self._scratch = _listed(np.zeros(blocks))

    def launch(self, addresses: Array) -> None:
        """Returns at once. A copy to or from the device waits for it."""
        self._listing = _listed(addresses)
        arguments = np.int64(self._listing[0]), np.int64(self._scratch[0])
        self._kernel(self.grid, (self.threads,), arguments, shared_mem=self._shared)


@functools.cache
def load(function: Callable[..., Any], kind: Any, capability: int) -> Any:
    """The `device_code` as a kernel of CuPy's, whose launches are cooperative."""
    code = device_code(function, kind, capability)
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(code.cubin)
        file.flush()
        module = cupy.RawModule(path=file.name, enable_cooperative_groups=True)
        return module.get_function(code.entry)


def _listed(array: Array) -> tuple[int, Any]:
    """The address of an array, packed on the device, and what keeps it there."""
    data = Mirror([array])
    row = pack(array, data.address_of)
    header = Mirror([row])
    return header.address_of(row), (data, header)
