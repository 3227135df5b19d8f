"""Stands in for a GPU: each of its threads is one of Python's, and all run at once.

The kernels, the teams' reductions, the packed arguments, the copies and the launch code are the
real ones, run as plain Python. The device's memory is other memory of the host's.
"""

import ctypes
import functools
import itertools
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
from numba.np.numpy_support import as_dtype

from contactsim.cuda import gpu, team
from contactsim.numerics import calls

THREADS, RESIDENT = 2, 2  # of a block; blocks that fit on the device


class DeviceArray(np.ndarray):
    """What `Mirror` uses of a CuPy array."""

    data = property(lambda self: SimpleNamespace(ptr=self.ctypes.data))

    def set(self, host):
        assert (host.shape, host.dtype) == (self.shape, self.dtype)
        self[...] = host

    def get(self, out):
        assert (out.shape, out.dtype) == (self.shape, self.dtype)
        out[...] = self


class Thread(threading.local):
    """What kernels use of `numba.cuda`."""

    grids = set()  # noqa: RUF012

    def jit(self, signature):
        return Kernel


class Kernel:
    overloads = defaultdict(  # noqa: RUF012
        lambda: SimpleNamespace(max_cooperative_grid_blocks=lambda *_: RESIDENT)
    )

    def __init__(self, function):
        self._function = function

    def __getitem__(self, configuration):
        return functools.partial(self._launch, *configuration)

    def _launch(self, grid, threads, stream, shared_bytes, *arguments):
        blocks = list(itertools.product(*map(range, grid)))
        assert len(blocks) <= RESIDENT
        Thread.grids.add(grid)
        barriers = {block: threading.Barrier(threads) for block in blocks}
        barriers["grid"] = threading.Barrier(threads * len(blocks))
        shared = {block: np.full(shared_bytes // 8, np.nan) for block in blocks}

        def run(block, index):
            cuda, pair = team.cuda, lambda x, y=0: SimpleNamespace(x=x, y=y)
            cuda.gridDim, cuda.blockDim = pair(*grid), pair(threads)
            cuda.blockIdx, cuda.threadIdx = pair(*block), pair(index)
            cuda.syncthreads = functools.partial(barriers[block].wait, 60)
            whole = SimpleNamespace(sync=functools.partial(barriers["grid"].wait, 60))
            cuda.cg = SimpleNamespace(this_grid=lambda: whole)
            cuda.shared = SimpleNamespace(array=lambda *_: shared[block])
            try:
                with np.errstate(all="ignore"):
                    self._function(*arguments)
            except threading.BrokenBarrierError:
                return False
            except BaseException:
                for barrier in barriers.values():
                    barrier.abort()
                raise
            return True

        with ThreadPoolExecutor(threads * len(blocks)) as pool:
            places = itertools.product(blocks, range(threads))
            futures = [pool.submit(run, *place) for place in places]
        assert all([future.result() for future in futures]), "not all lanes reached a barrier"  # noqa: C419


def memory_at(address, dtype, shape):
    raw = (ctypes.c_byte * (dtype.itemsize * int(np.prod(shape)))).from_address(int(address))
    array = np.frombuffer(raw, dtype).reshape(shape)
    return array.view(np.recarray) if dtype.names else array


def unpack(kind, address):
    words = (ctypes.c_int64.from_address(int(address) + 8 * k).value for k in itertools.count())
    return read(kind, words)


def read(kind, words):
    if hasattr(kind, "types"):
        items = [read(item, words) for item in kind.types]
        return getattr(kind, "instance_class", lambda *plain: plain)(*items)
    if hasattr(kind, "ndim"):
        return memory_at(next(words), as_dtype(kind.dtype), [next(words) for _ in range(kind.ndim)])
    word = np.int64(next(words))
    return word.view(float) if as_dtype(kind).kind == "f" else word.astype(as_dtype(kind)).item()


def simulate_gpu(whole_device):
    """From here on, kernels run as plain Python on a team's lanes. Compile CPU code before."""
    junk = np.uint8(0xFF)
    sys.modules["cupy"] = SimpleNamespace(empty=lambda n, _: np.full(n, junk).view(DeviceArray))
    from contactsim.cuda import launch

    launch.cuda = team.cuda = Thread()
    launch.FEWEST_THREADS = launch.MOST_THREADS = THREADS
    launch.FEWEST_BLOCKS = 2 if whole_device else np.inf
    team.unpack, team.make_portable = unpack, lambda: None
    bodies = team.BODIES | {calls.run: lambda stage: stage.body(), gpu.require_gpu: lambda: "none"}
    for name, module in list(sys.modules.items()):  # what overloads do for the CUDA compiler
        for primitive, body in bodies.items() if name.startswith("contactsim") else ():
            if vars(module).get(primitive.__name__) is primitive:
                setattr(module, primitive.__name__, body)
    sys.setswitchinterval(1e-5)
