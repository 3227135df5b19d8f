"""Launches a function for each of many packed arguments, with teams that suit their size."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import cuda

from contactsim.cuda import team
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
        self._kernel = _kernel(function, numba.typeof(sample))
        self._threads = min(max(1 << (size - 1).bit_length(), FEWEST_THREADS), MOST_THREADS)
        self._shared = 8 * (self._threads + 1)  # bytes
        resident = self._kernel.overloads[team.SIGNATURE].max_cooperative_grid_blocks(
            self._threads, self._shared
        )
        blocks = min(-(-size // self._threads), resident, self._threads)
        whole_device = blocks >= FEWEST_BLOCKS and count < blocks
        self._grid = (blocks, 1) if whole_device else (1, min(count, resident))
        self._scratch = _listed(np.zeros(blocks))

    def launch(self, addresses: Array) -> None:
        """Returns at once. A copy to or from the device waits for it."""
        self._listing = _listed(addresses)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*under-utilization")  # few blocks are meant
            configured = self._kernel[self._grid, self._threads, 0, self._shared]  # on stream 0
        configured(self._listing[0], self._scratch[0])


def _listed(array: Array) -> tuple[int, Any]:
    """The address of an array, packed on the device, and what keeps it there."""
    data = Mirror([array])
    row = pack(array, data.address_of)
    header = Mirror([row])
    return header.address_of(row), (data, header)


@functools.cache
def _kernel(function: Callable[..., Any], kind: Any) -> Any:
    team.make_portable()
    return cuda.jit(team.SIGNATURE)(team.launched(function, kind))
