"""What a method declares of itself, and how its kernel is run on the CPU."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from contactsim.errors import SimulationError
from contactsim.numerics.compiler import Kernel
from contactsim.numerics.memory import Memory, refill
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.solver import Solver
from contactsim.solvers.stopping import Settings, read_report


def within_bounds(default: Any, **bounds: float) -> Any:
    """An option, with `gt`, `ge` and `le` for the scene reader to check."""
    return field(default=default, metadata=bounds)


@dataclass(frozen=True)
class Options:
    """A method's own options are the fields of a subclass."""

    @property
    def projects(self) -> bool:
        """Whether overlap and drift are removed after the step, on positions alone."""
        return False

    @property
    def lifts(self) -> bool:
        """Whether a sliding contact acts across a gap, of friction x speed x timestep."""
        return False


@dataclass(frozen=True)
class Method:
    options: type[Options]
    kernel: Kernel  # (problem, work, settings)
    make_work: Callable[[Problem, Any], Any]  # it has `notes`, and `memory` if any is carried on
    max_iterations: int = 100
    overtime: int = 0  # as in `Settings`, unless the user states a limit
    soft_bodies: bool = False
    lanes: bool = False  # whether the kernel is written over them, and so runs on a GPU
    most_constraints: float = math.inf
    on_cpu: Callable[[Problem, Settings], Solver] | None = None  # if the kernel alone will not do
    on_gpu: Callable[[Problem, Any], Any] | None = None  # makes what it takes after `work` there

    def check_room(self, constraints: int, error: type[Exception]) -> None:
        if constraints > self.most_constraints:
            raise error(
                f"there are {constraints} constraints, and this method is dense: "
                f"it takes {self.most_constraints}"
            )

    def lane_arguments(self, problem: Problem, options: Options) -> tuple[Any, ...]:
        """What the kernel takes on a GPU, before the settings."""
        work = self.make_work(problem, options)
        return problem, work, *([self.on_gpu(problem, work)] if self.on_gpu else [])

    def cpu_solver(self, problem: Problem, settings: Settings, options: Options) -> Solver:
        if self.on_cpu:
            return self.on_cpu(problem, settings)
        return CpuSolver(self, problem, settings, options)


class CpuSolver:
    """Solves a problem, in place, each time that its arrays have been filled anew."""

    def __init__(
        self, method: Method, problem: Problem, settings: Settings, options: Options
    ) -> None:
        self.work, self._settings = method.make_work(problem, options), settings
        self._used, self._method = problem.used, method
        carried = self.work.memory._asdict() if hasattr(self.work, "memory") else {}
        self._memory: Memory = {"notes": self.work.notes, **carried}
        self._run = method.kernel.bind(problem, self.work, settings)

    def solve(self) -> Report:
        self._method.check_room(self._used[0], SimulationError)
        self._run()
        return read_report(self.work.notes, self._settings)

    def remember(self) -> Memory:
        return {name: array.copy() for name, array in self._memory.items()}

    def recall(self, memory: Memory) -> None:
        refill(self._memory, memory)
