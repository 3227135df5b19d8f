"""The whole solve, as one function that every lane runs."""

import math

from contactsim.numerics.compiler import compiled
from contactsim.numerics.inverse import Inverse
from contactsim.numerics.lanes import lane
from contactsim.solvers.deformables import (
    has_deformables,
)
from contactsim.solvers.newton.corotation import find_rotations
from contactsim.solvers.newton.primal_dual import primal_dual_phase
from contactsim.solvers.newton.progress import return_to_best
from contactsim.solvers.newton.proximal import proximal_phase
from contactsim.solvers.newton.residuals import find_scales
from contactsim.solvers.newton.workspace import CREDIT, Workspace
from contactsim.solvers.problem import Problem
from contactsim.solvers.projections import project_all
from contactsim.solvers.stopping import ITERATIONS, RESIDUAL, Settings, begin_solve


@compiled
def newton_solver(problem: Problem, work: Workspace, factor: Inverse, settings: Settings) -> None:
    """Leave the best iterate in the problem's velocity and impulse, and the rest in the notes."""
    calm = 1 <= work.notes[ITERATIONS] <= 2  # the last solve was easy: the guess is likely good
    begin_solve(work.notes, settings)
    find_scales(problem, work)
    if has_deformables(problem):
        find_rotations(problem.position, problem.soft_start, work.corotation)
    over = primal_dual_phase(problem, work, factor, settings, calm)
    return_to_best(problem, work)
    if not over:
        proximal_phase(problem, work, factor, settings)
        return_to_best(problem, work)
    project_all(problem)
    if lane() == 0 and not work.notes[RESIDUAL] < math.inf:
        work.notes[CREDIT] = 0.0  # the factor is spoiled too
