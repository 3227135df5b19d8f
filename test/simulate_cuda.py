"""Runs the GPU path on Numba's CUDA simulator, where each lane is a thread of its own.

The launch code, the block's reductions and every kernel are the real ones. Only the device's
memory is stood in for, by copies in the host's. The argument is a saved problem, or a method.
"""

import os
import sys
import types
from pathlib import Path

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

import numpy as np
from numba import cuda

from contactsim import Simulation
from contactsim.cuda import block, check, gpu


class DeviceArray(np.ndarray):
    """What `CudaSolver` uses of a CuPy array."""

    def set(self, host):
        assert (host.shape, host.dtype) == (self.shape, self.dtype)
        self[...] = host

    def get(self, out=None):
        out = np.empty(self.shape, self.dtype) if out is None else out
        out[...] = self
        return out


def simulate_gpu():
    """From here on, kernels run as plain Python on the block's lanes. Compile CPU code before."""
    sys.modules["cupy"] = types.SimpleNamespace(asarray=lambda host: host.copy().view(DeviceArray))
    cuda.as_cuda_array, gpu.require_gpu = np.asarray, lambda: "the simulator"
    block.LANES, block.make_portable = 4, lambda: None
    for name, module in list(sys.modules.items()):  # what overloads do for the CUDA compiler
        for primitive, body in block.BODIES.items():
            if name.startswith("contactsim") and vars(module).get(body.__name__) is primitive:
                setattr(module, body.__name__, body)
    sys.setswitchinterval(1e-5)


def replay_agrees(path):
    reference = check.replay(path, check.solver_on("cpu"), 1)
    simulate_gpu()
    return check.compare(reference, check.replay(path, check.solver_on("cuda"), 1))[2]


def steps_agree(method):
    """A cube that starts in overlap, so that the projection's solver runs too."""
    cube = {"box": [0.1] * 3, "position": [0, 0, 0.0497], "velocity": [0.1, 0, 0]}
    scene = {"ground": {"friction": 0.3}, "bodies": {"cube": cube}}
    on_cpu = Simulation(scene, "cpu", method)
    simulate_gpu()
    on_gpu = Simulation(scene, "cuda", method)
    on_cpu.step(3)
    on_gpu.step(3)
    return np.allclose(on_cpu.bodies["cube"].position, on_gpu.bodies["cube"].position, 0, 1e-9)


if __name__ == "__main__":
    given = sys.argv[1]
    print(replay_agrees(Path(given)) if given.endswith(".npz") else steps_agree(given))
