"""Runs the whole Newton solve in one launch. CuPy owns the device's memory."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from numba import cuda

from contactsim.cuda import block
from contactsim.numerics.conjugate_gradients import plan_conjugate_gradients
from contactsim.solvers.newton.workspace import Settings, make_workspace, read_report, system_of
from contactsim.solvers.problem import Problem, Report


class CudaNewton:
    """Like `CpuNewton`, with conjugate gradients as the linear solver."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings = problem, settings
        work = make_workspace(problem)
        factor = plan_conjugate_gradients(system_of(problem, work), leading=problem.soft_start[0])
        self._on_device = _each_array(cupy.asarray, (problem, work, factor))
        self._arguments = _each_array(cuda.as_cuda_array, self._on_device)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*under-utilization")  # one block is meant
            self._launch = _kernel()[1, block.LANES, 0, 8 * block.LANES]  # stream 0; shared bytes

    def solve(self) -> Report:
        problem, work, _ = self._on_device
        for field in Problem._fields:
            if field not in ("timestep", "elements", "soft_start"):  # those never change
                _upload(getattr(self.problem, field), getattr(problem, field))
        self._launch(*self._arguments, self.settings)
        problem.velocity.get(out=self.problem.velocity)
        problem.impulse.get(out=self.problem.impulse)
        return read_report(work.notes.get(), self.settings)

    def remember(self) -> object:
        """The notes alone: the preconditioner is set up anew for each Newton step."""
        return self._on_device[1].notes.get()

    def recall(self, memory: Any) -> None:
        self._on_device[1].notes.set(memory)


@functools.cache
def _kernel() -> Any:
    block.make_portable()
    return cuda.jit(block.newton_block)


def _each_array(convert: Callable[[Any], Any], value: Any) -> Any:
    """Nested tuples like `value`, with each array converted."""
    if not isinstance(value, tuple):
        return convert(value) if hasattr(value, "shape") else value
    items = [_each_array(convert, item) for item in value]
    return getattr(value, "_make", tuple)(items)


def _upload(host: Any, device: Any) -> None:
    if isinstance(host, np.ndarray):
        device.set(host)
    else:
        for pair in zip(host, device, strict=True):
            _upload(*pair)
