"""Runs a whole solve in one launch. CuPy owns the device's memory."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from numba import cuda

from contactsim.cuda import block
from contactsim.solvers.method import Method, Options
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.stopping import Settings, read_report


class CudaSolver:
    """Solves a problem, in place, each time that its arrays have been filled anew."""

    def __init__(
        self, problem: Problem, settings: Settings, method: Method, options: Options
    ) -> None:
        self.problem, self.settings = problem, settings
        self._on_device = _each_array(cupy.asarray, method.lane_arguments(problem, options))
        self._arguments = _each_array(cuda.as_cuda_array, self._on_device)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*under-utilization")  # one block is meant
            kernel = _kernel(method.kernel.function)
            self._launch = kernel[1, block.LANES, 0, 8 * block.LANES]  # stream 0; shared bytes

    def solve(self) -> Report:
        problem, work, *_ = self._on_device
        for field in Problem._fields:
            if field not in ("timestep", "elements", "soft_start"):  # those never change
                _upload(getattr(self.problem, field), getattr(problem, field))
        self._launch((*self._arguments, self.settings))
        problem.velocity.get(out=self.problem.velocity)
        problem.impulse.get(out=self.problem.impulse)
        return read_report(work.notes.get(), self.settings)

    def remember(self) -> object:
        """The notes alone: all else is set up anew in each solve."""
        return self._on_device[1].notes.get()

    def recall(self, memory: Any) -> None:
        self._on_device[1].notes.set(memory)


@functools.cache
def _kernel(solver: Callable[..., None]) -> Any:
    block.make_portable()
    return cuda.jit(block.launched(solver))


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
