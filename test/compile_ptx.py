"""Compiles kernels for an H100, without one, to PTX: `compile_ptx.py FOLDER [all]`.

By default those that a GPU runs, the solvers. With "all", collision and assembly too.
"""

import sys
import types
from pathlib import Path

import numba
import numba.cuda.dispatcher
from numba import cuda
from scenes import DATA

from contactsim import Simulation
from contactsim.cuda import block
from contactsim.numerics.compiler import Kernel
from contactsim.solvers.methods import METHODS
from contactsim.solvers.saved import load_problem
from contactsim.solvers.stopping import default_settings

CAPABILITY = (9, 0)
SOLVERS = {method.kernel.function: method for method in METHODS.values() if method.lanes}


def bound_arguments():
    """The arguments that a real scene binds to each kernel."""
    calls, bind = {}, Kernel.bind

    def record(kernel, *arguments):
        calls[kernel.function] = arguments
        return bind(kernel, *arguments)

    Kernel.bind = record
    Simulation({"bodies": {"bob": {"sphere": 1}}, "loops": {"pin": {"point": ["bob", "world"]}}})
    assert Simulation("tomato").soft_bodies["tomato"].peak_stress < 1
    return {function: arguments for function, arguments in calls.items() if function not in SOLVERS}


def solver_arguments():
    problem = load_problem(DATA / "problems" / "pinch.npz")
    return {
        function: ((*method.lane_arguments(problem, method.options()), default_settings(problem)),)
        for function, method in SOLVERS.items()
    }


def main(folder, everything):
    gpu = types.SimpleNamespace(compute_capability=CAPABILITY)
    numba.cuda.dispatcher.get_current_device = lambda: gpu
    calls = solver_arguments() | (bound_arguments() if everything else {})
    block.make_portable()
    for function, arguments in calls.items():
        signature = tuple(map(numba.typeof, arguments))
        device = function not in SOLVERS
        entry = function if device else block.launched(function)
        ptx, _ = cuda.compile_ptx(entry, signature, cc=CAPABILITY, device=device)
        (folder / f"{function.__name__}.ptx").write_text(ptx)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "all" in sys.argv[2:])
