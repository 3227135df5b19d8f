"""Runs the Newton solver on one CPU core."""

import copy
from dataclasses import dataclass
from typing import Any

from contactsim.numerics.cholesky import plan_cholesky
from contactsim.numerics.compiler import Kernel
from contactsim.numerics.conjugate_gradients import plan_conjugate_gradients
from contactsim.solvers.method import Method, Options
from contactsim.solvers.newton.kernel import newton_solver
from contactsim.solvers.newton.workspace import OUT_OF_ROOM, make_workspace, system_of
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.stopping import Settings, read_report

SOLVE = Kernel(newton_solver)


class CpuNewton:
    """Solves a problem, in place, each time that its arrays have been filled anew."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings = problem, settings
        self.work = make_workspace(problem)
        self._plan_factor(entries=len(self.work.base.column))

    def solve(self) -> Report:
        self._run()
        while self.work.notes[OUT_OF_ROOM]:
            self._plan_factor(entries=self.factor.columns.start[-1] * 3 // 2)
            self._run()
        return read_report(self.work.notes, self.settings)

    def remember(self) -> object:
        return copy.deepcopy((self.work.notes, self.work.turning.reference, self.factor))

    def recall(self, memory: Any) -> None:
        self.work.notes[:], self.work.turning.reference[:], self.factor = copy.deepcopy(memory)
        self._bind()

    def _plan_factor(self, entries: int) -> None:
        """Make room for the factor, in an order that suits the contacts of this moment."""
        system = system_of(self.problem, self.work)
        soft = len(self.problem.elements.volume) > 0  # then the factor is stale anyway
        self.factor = plan_cholesky(system, self.problem.soft_start[0], entries, rough=soft)
        self._bind()

    def _bind(self) -> None:
        self._run = SOLVE.bind(self.problem, self.work, self.factor, self.settings)


@dataclass(frozen=True)
class NewtonOptions(Options):
    """It has none."""

    @property
    def projects(self) -> bool:
        return True


NEWTON = Method(
    NewtonOptions,
    SOLVE,
    lambda problem, _: make_workspace(problem),
    soft_bodies=True,
    lanes=True,
    on_cpu=CpuNewton,
    on_gpu=lambda problem, work: plan_conjugate_gradients(
        system_of(problem, work), leading=problem.soft_start[0]
    ),
)
