"""Runs the GPU check on Numba's CUDA simulator, where each lane is a thread of its own.

The launch code, the block's reductions and every kernel are the real ones. Only the device's
memory is stood in for, by copies in the host's. Arguments: the number of lanes, then problems.
"""

import os
import sys
import types
from pathlib import Path

import numpy as np

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"


class DeviceArray(np.ndarray):
    """What `CudaNewton` uses of a CuPy array."""

    def set(self, host):
        assert (host.shape, host.dtype) == (self.shape, self.dtype)
        self[...] = host

    def get(self, out=None):
        out = np.empty(self.shape, self.dtype) if out is None else out
        out[...] = self
        return out


def main(lanes, paths):
    sys.modules["cupy"] = types.SimpleNamespace(asarray=lambda host: host.copy().view(DeviceArray))
    from numba import cuda

    from contactsim.cuda import block, check

    cuda.as_cuda_array = np.asarray
    block.LANES = lanes
    from contactsim.cuda.newton import CudaNewton

    def use_the_blocks_lanes():
        """What the CUDA compiler does by overloads; here the kernels run as plain Python."""
        for name, module in list(sys.modules.items()):
            for primitive, body in block.BODIES.items():
                if name.startswith("contactsim") and vars(module).get(body.__name__) is primitive:
                    setattr(module, body.__name__, body)

    references = [check.replay(path, check.CpuNewton, 1) for path in paths]
    block.make_portable = use_the_blocks_lanes
    sys.setswitchinterval(1e-5)
    for path, reference in zip(paths, references, strict=True):
        replay = check.replay(path, CudaNewton, 1)
        print(path.stem, replay.report.iterations, *check.compare(reference, replay), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
