"""Keeps the best iterate, and says when to stop."""

from typing import NamedTuple

from contactsim.numerics.compiler import compiled, inlined
from contactsim.numerics.inverse import Inverse
from contactsim.numerics.lanes import barrier, lane, lanes, largest
from contactsim.numerics.small import load, norm
from contactsim.numerics.vectors import copy
from contactsim.solvers.deformables import (
    has_deformables,
)
from contactsim.solvers.newton.linear import precondition
from contactsim.solvers.newton.residuals import balance, violation
from contactsim.solvers.newton.workspace import CREDIT, Workspace
from contactsim.solvers.problem import Problem
from contactsim.solvers.residuals import drift
from contactsim.solvers.stopping import (
    ITERATIONS,
    MOST_POLISHES,
    POLISHES,
    RESIDUAL,
    Settings,
    is_spent,
)

_FACTOR_LIFE = 50.0  # iterations: a stale factor can mislead a solve, and yet waste no Krylov steps


class Progress(NamedTuple):
    """How far an iterate is from the answer."""

    imbalance: float  # m/s, of momentum
    violation: float  # m/s, of the constraints' laws
    residual: float  # m/s, all told
    finished: bool


@compiled
def measure_progress(
    problem: Problem, work: Workspace, inverse: Inverse, settings: Settings
) -> Progress:
    """Measure the iterate (v, p), which `evaluate` has seen, and keep it if it is the best."""
    count, done = problem.used[0], work.notes[ITERATIONS]
    imbalance = balance(problem.transpose, problem.impulse, work.blocks)
    violated, creep = violation(problem.laws, problem.impulse, count, work.rows)
    residual = max(
        imbalance, violated, drift(problem.mass, problem.soft_start, work.blocks.imbalance)
    )
    holds = creep < settings.sticking_tolerance or work.notes[POLISHES] >= MOST_POLISHES
    settled = done > 0 and residual < settings.tolerance and holds
    if settled and has_deformables(problem):
        residual = max(residual, _remaining_step(problem, work, inverse))
        settled = residual < settings.tolerance
    better = settled or done == 0 or residual < work.notes[RESIDUAL]
    barrier()
    if lane() == 0 and residual < settings.tolerance:
        work.notes[POLISHES] += 1.0
    barrier()
    if better:
        if lane() == 0:
            work.notes[RESIDUAL] = residual
        copy(problem.velocity, len(problem.velocity), work.blocks.best)
        copy(problem.impulse, count, work.rows.best)
    return Progress(imbalance, violated, residual, settled or is_spent(work.notes, settings, done))


@inlined
def count_iteration(work: Workspace) -> None:
    """Count one. A kept factor is renewed after every so many."""
    if lane() == 0:
        work.notes[ITERATIONS] += 1.0
        if work.notes[ITERATIONS] % _FACTOR_LIFE == 0.0:
            work.notes[CREDIT] = 0.0
    barrier()


@inlined
def return_to_best(problem: Problem, work: Workspace) -> None:
    """Put the best iterate back in the problem."""
    copy(work.blocks.best, len(problem.velocity), problem.velocity)
    copy(work.rows.best, problem.used[0], problem.impulse)


@inlined
def _remaining_step(problem: Problem, work: Workspace, inverse: Inverse) -> float:
    """The largest |S⁻¹ g|. A stiff body can be far from its shape while g / D is tiny."""
    step, worst = work.blocks.step, 0.0
    precondition(problem, work, inverse, work.blocks.imbalance, step)
    for i in range(lane(), len(step), lanes()):
        worst = max(worst, norm(load(step, i)))
    return largest(worst)
