"""The whole solve, as one function that every lane runs."""

from contactsim.numerics.clock import now
from contactsim.numerics.compiler import compiled
from contactsim.numerics.inverse import Inverse
from contactsim.numerics.lanes import barrier, lane, lanes
from contactsim.numerics.small import load, store
from contactsim.solvers.newton.primal_dual import primal_dual_phase
from contactsim.solvers.newton.progress import return_to_best
from contactsim.solvers.newton.proximal import proximal_phase
from contactsim.solvers.newton.residuals import find_scales
from contactsim.solvers.newton.turning import find_rotations
from contactsim.solvers.newton.workspace import (
    DEADLINE,
    ITERATIONS,
    POLISHES,
    Settings,
    Workspace,
)
from contactsim.solvers.problem import Problem
from contactsim.solvers.projections import project


@compiled
def newton_solver(problem: Problem, work: Workspace, factor: Inverse, settings: Settings) -> None:
    """Leave the best iterate in the problem's velocity and impulse, and the rest in the notes."""
    calm = work.notes[ITERATIONS] <= 2  # the last solve was easy, so the guess is likely good
    barrier()
    if lane() == 0:
        work.notes[ITERATIONS] = work.notes[POLISHES] = 0.0
        work.notes[DEADLINE] = now() + settings.time_budget
    find_scales(problem, work)
    if len(problem.elements.volume) > 0:
        find_rotations(problem.position, problem.soft_start, work.turning)
    if not primal_dual_phase(problem, work, factor, settings, calm):
        return_to_best(problem, work)
        proximal_phase(problem, work, factor, settings)
    return_to_best(problem, work)
    for i in range(lane(), problem.used[0], lanes()):
        store(problem.impulse, i, project(problem.laws, i, load(problem.impulse, i)))
    barrier()
