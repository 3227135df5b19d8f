"""Compiles every kernel for an H100, without one, into PTX files in the folder given."""

import sys
import types
from pathlib import Path

import numba
import numba.cuda.dispatcher
from numba import cuda

from contactsim import Simulation
from contactsim.cuda import block
from contactsim.numerics.compiler import Kernel
from contactsim.solvers.methods import METHODS

CAPABILITY = (9, 0)


def bound_arguments():
    """The arguments that a real scene binds to each kernel."""
    calls, bind = {}, Kernel.bind

    def record(kernel, *arguments):
        calls[kernel.function] = arguments
        return bind(kernel, *arguments)

    Kernel.bind = record
    Simulation({"bodies": {"bob": {"sphere": 1}}, "loops": {"pin": {"point": ["bob", "world"]}}})
    assert Simulation("tomato").soft_bodies["tomato"].peak_stress < 1
    problem, _, _, settings = calls.pop(METHODS["newton"].kernel.function)
    for method in METHODS.values():
        if method.lanes:
            arguments = *method.lane_arguments(problem, method.options()), settings
            calls[method.kernel.function] = (arguments,)
    return calls


def main(folder):
    gpu = types.SimpleNamespace(compute_capability=CAPABILITY)
    numba.cuda.dispatcher.get_current_device = lambda: gpu
    calls = bound_arguments()
    block.make_portable()
    for function, arguments in calls.items():
        signature = tuple(map(numba.typeof, arguments))
        device = not function.__name__.endswith("_solver")
        entry = function if device else block.launched(function)
        ptx, _ = cuda.compile_ptx(entry, signature, cc=CAPABILITY, device=device)
        (folder / f"{function.__name__}.ptx").write_text(ptx)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
