"""Runs the Newton solver on one CPU core."""

from dataclasses import dataclass

from contactsim.errors import SimulationError
from contactsim.numerics.cholesky import MOST_ENTRIES, Cholesky, plan_cholesky
from contactsim.numerics.compiler import Kernel
from contactsim.numerics.conjugate_gradients import plan_conjugate_gradients
from contactsim.numerics.kept_factor import recall_factor, remember_factor
from contactsim.numerics.memory import Memory, refill
from contactsim.numerics.supernodes import SPARE
from contactsim.solvers.method import Method, Options
from contactsim.solvers.newton.dispatch import island_solver, make_dispatch
from contactsim.solvers.newton.kernel import newton_solver
from contactsim.solvers.newton.workspace import OUT_OF_ROOM, make_workspace, system_of
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.stopping import Settings, read_report

SOLVE = Kernel(island_solver)


class CpuNewton:
    """Solves a problem, in place, each time that its arrays have been filled anew."""

    factor: Cholesky

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings = problem, settings
        self.work, self._dispatch = make_workspace(problem), make_dispatch(problem)
        self._plan_factor(entries=len(self.work.base.column))

    def solve(self) -> Report:
        while self.call():
            self.replan()
        return read_report(self.work.notes, self.settings)

    def replan(self) -> None:
        """Due when `call` has returned True."""
        needed, self.work.notes[OUT_OF_ROOM] = int(self.work.notes[OUT_OF_ROOM]), 0.0
        room = len(self.factor.columns.column) - SPARE
        if min(needed, room) >= MOST_ENTRIES:
            raise SimulationError(
                f"the step needs a factor of more than the limit of {MOST_ENTRIES:,} blocks"
            )
        self._plan_factor(max(needed * 3 // 2, room))

    def remember(self) -> Memory:
        kept = {name: array.copy() for name, array in self._memory.items()}
        return kept | remember_factor(self.factor)

    def recall(self, memory: Memory) -> None:
        refill(self._memory, memory)
        self.work.notes[OUT_OF_ROOM] = 0.0
        self.factor = recall_factor(memory, self.factor)
        self._bind()

    @property
    def _memory(self) -> Memory:
        reference, iterations = self.work.turning.reference, self._dispatch.iterations
        return {"notes": self.work.notes, "reference": reference, "iterations": iterations}

    def _plan_factor(self, entries: int) -> None:
        """Make room for the factor, in an order that suits the contacts of this moment."""
        system = system_of(self.problem, self.work)
        soft = len(self.problem.elements.volume) > 0  # then the factor is stale anyway
        late, points = self.problem.soft_start[0], self.problem.position
        self.factor = plan_cholesky(system, late, entries, soft, points)
        self._bind()

    def _bind(self) -> None:
        self.call = SOLVE.bind(self.problem, self.work, self.factor, self._dispatch, self.settings)


@dataclass(frozen=True)
class NewtonOptions(Options):
    """It has none."""

    @property
    def projects(self) -> bool:
        return True


NEWTON = Method(
    NewtonOptions,
    Kernel(newton_solver),
    lambda problem, _: make_workspace(problem),
    overtime=600,
    soft_bodies=True,
    lanes=True,
    on_cpu=CpuNewton,
    on_gpu=lambda problem, work: plan_conjugate_gradients(
        system_of(problem, work), leading=problem.soft_start[0]
    ),
)
