"""Stands in for a GPU: each of its threads is one of Python's, and all run at once.

The kernels, the teams' reductions, the packed arguments, the copies and the launch code are the
real ones, run as plain Python. The device's memory is other memory of the host's.
"""

import ctypes
import itertools
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
from numba.np.numpy_support import as_dtype

from contactsim.cuda import team
from contactsim.cuda.device import require_gpu
from contactsim.numerics import calls

THREADS, RESIDENT = 2, 2  # of a block; blocks that fit on the device
OURS = "contactsim", "benchmarks"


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


class Barrier:
    """As strict as a GPU's: all threads must come to it from the same line, by the same calls."""

    def __init__(self, threads):
        self._routes = set()
        self._barrier = threading.Barrier(threads, self._compare)
        self.abort = self._barrier.abort

    def wait(self):
        frames = traceback.walk_stack(sys._getframe(1))
        self._routes.add(tuple((frame.f_code.co_name, line) for frame, line in frames))
        self._barrier.wait(60)

    def _compare(self):
        assert len(self._routes) == 1, f"lanes wait at different barriers: {self._routes}"
        self._routes.clear()


class Kernel:
    """What `Launcher` uses of one of CuPy's."""

    kernel = SimpleNamespace(ptr=0)

    def __init__(self, function, kind, capability):
        self._function = team.launched(function, kind)

    def __call__(self, grid, block, arguments, shared_mem):
        (threads,) = block
        assert all(type(argument) is np.int64 for argument in arguments)
        blocks = list(itertools.product(*map(range, grid)))
        assert len(blocks) <= RESIDENT
        Thread.grids.add(grid)
        barriers = {block: Barrier(threads) for block in blocks}
        barriers["grid"] = Barrier(threads * len(blocks))
        shared = {block: np.full(shared_mem // 8, np.nan) for block in blocks}

        def run(block, index):
            cuda, pair = team.cuda, lambda x, y=0: SimpleNamespace(x=x, y=y)
            cuda.gridDim, cuda.blockDim = pair(*grid), pair(threads)
            cuda.blockIdx, cuda.threadIdx = pair(*block), pair(index)
            cuda.syncthreads = barriers[block].wait
            whole = SimpleNamespace(sync=barriers["grid"].wait)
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
    if as_dtype(kind).kind != "f":
        return word.astype(as_dtype(kind)).item()
    stated = np.int64(next(words)).view(float)
    return memory_at(word, np.dtype(float), [1])[0] if word else stated


def simulate_gpu(whole_device):
    """From here on, kernels run as plain Python on a team's lanes. Compile CPU code before."""
    device = SimpleNamespace(compute_capability="90", attributes={"MultiProcessorCount": RESIDENT})
    sys.modules["cupy"] = SimpleNamespace(
        empty=lambda n, _: np.full(n, np.uint8(0xFF)).view(DeviceArray),
        cuda=SimpleNamespace(
            Device=lambda: device,
            driver=SimpleNamespace(occupancyMaxActiveBlocksPerMultiprocessor=lambda *_: 1),
            get_current_stream=lambda: SimpleNamespace(synchronize=lambda: None),
        ),
    )
    from contactsim.cuda import launch

    team.cuda, launch.load = Thread(), Kernel
    launch.FEWEST_THREADS = launch.MOST_THREADS = THREADS
    launch.FEWEST_BLOCKS = 2 if whole_device else np.inf
    team.unpack = unpack
    bodies = team.BODIES | {calls.run: lambda stage: stage.body(), require_gpu: lambda: "none"}
    for name, module in list(sys.modules.items()):  # what overloads do for the CUDA compiler
        for primitive, body in bodies.items() if name.startswith(OURS) else ():
            if vars(module).get(primitive.__name__) is primitive:
                setattr(module, primitive.__name__, body)
    sys.setswitchinterval(1e-5)
