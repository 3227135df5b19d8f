"""The CPU's solve: island by island, each by Newton's method or, if it is a crowd, by sweeps."""

from typing import NamedTuple

import numpy as np

from contactsim.numerics.cholesky import Cholesky, count_fill
from contactsim.numerics.clock import now
from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.solvers.newton.crowds import (
    FEWEST_BLOCKS,
    Crowd,
    has_like_masses,
    make_crowd,
    sweep_crowd,
)
from contactsim.solvers.newton.islands import (
    Islands,
    gather_island,
    is_rigid,
    island_factor,
    island_workspace,
    label_islands,
    list_members,
    make_islands,
    scatter_island,
)
from contactsim.solvers.newton.kernel import newton_solver
from contactsim.solvers.newton.residuals import balance, evaluate, find_scales, violation
from contactsim.solvers.newton.workspace import ORDER_LIFE, OUT_OF_ROOM, REST, Workspace, system_of
from contactsim.solvers.problem import Problem
from contactsim.solvers.stopping import DEADLINE, ITERATIONS, RESIDUAL, Settings, begin_solve

_COSTLY = 6e4  # block products of a factor, a millisecond or so, from which sweeps come first
_AFFORDABLE = 1e7  # those of all the factors that may then follow, a tenth of a second
_FEWEST_TRIES, _MOST_TRIES = 5, 20  # Newton iterations after the sweeps
_REST = 50  # solves of crowds without them, once they have failed
_ORDER_LIFE = 200  # solves of crowds, after which a new order is tried
_MOST_ORDERED = 10_000  # blocks: to order more would take longer than all those solves


class Dispatch(NamedTuple):
    islands: Islands
    crowd: Crowd
    iterations: Array  # (n,), that each block's island last took


def make_dispatch(problem: Problem) -> Dispatch:
    islands = make_islands(problem)
    return Dispatch(islands, make_crowd(islands.part), np.zeros(len(islands.label)))


def island_solver(
    problem: Problem, work: Workspace, factor: Cholesky, dispatch: Dispatch, settings: Settings
) -> bool:
    """The notes are of the worst island. Returns whether the factor must be planned anew first."""
    islands, notes = dispatch.islands, work.notes
    count = label_islands(problem, islands.label) if is_rigid(problem) else 1
    if count <= 1:
        _solve(problem, work, factor, dispatch.crowd, settings)
        return notes[OUT_OF_ROOM] > 0.0
    list_members(problem, factor.order, islands)
    deadline, iterations, residual = now() + settings.time_budget, 0.0, 0.0
    for k in range(count):
        island = gather_island(problem, islands, k)
        first = islands.blocks.items[islands.blocks.start[k]]
        notes[ITERATIONS], left = dispatch.iterations[first], deadline - now()
        own = island_workspace(work, island), island_factor(factor, islands, k)
        _solve(island, *own, dispatch.crowd, Settings(*settings[:3], left, settings.overtime))
        if notes[OUT_OF_ROOM] > 0.0:
            return True
        scatter_island(islands, k, problem)
        dispatch.iterations[first] = notes[ITERATIONS]
        iterations, residual = max(iterations, notes[ITERATIONS]), max(residual, notes[RESIDUAL])
    notes[ITERATIONS], notes[RESIDUAL] = iterations, residual
    return False


@compiled
def _solve(
    problem: Problem, work: Workspace, factor: Cholesky, crowd: Crowd, settings: Settings
) -> None:
    """A factor may look costly only because its order suited other contacts."""
    notes, cost = work.notes, _crowd_cost(problem, work, factor)
    if cost <= _COSTLY:
        newton_solver(problem, work, factor, settings)
        return
    if notes[ORDER_LIFE] <= 0.0 and len(factor.end) <= _MOST_ORDERED:
        notes[ORDER_LIFE], notes[OUT_OF_ROOM] = _ORDER_LIFE, 1.0
        return
    begin_solve(notes, settings)
    sweep_crowd(problem, crowd, notes, settings)
    notes[RESIDUAL] = _residual(problem, work)
    notes[ORDER_LIFE], notes[REST] = notes[ORDER_LIFE] - 1.0, notes[REST] - 1.0
    tries = min(int(_AFFORDABLE / cost), _MOST_TRIES, settings.max_iterations)
    if notes[RESIDUAL] > settings.sticking_tolerance and tries >= _FEWEST_TRIES and notes[REST] < 0:
        newton_solver(
            problem, work, factor, Settings(*settings[:2], tries, notes[DEADLINE] - now(), 0)
        )
        if notes[OUT_OF_ROOM] == 0.0 and not notes[RESIDUAL] < settings.tolerance:
            notes[REST] = _REST


@inlined
def _crowd_cost(problem: Problem, work: Workspace, factor: Cholesky) -> float:
    """The block products of its factor, counted until they cannot be afforded; zero if no crowd."""
    if len(problem.velocity) < FEWEST_BLOCKS or not (
        is_rigid(problem) and has_like_masses(problem)
    ):
        return 0.0
    for i in range(problem.used[0]):
        work.weight[i, 0, 0] = work.weight[i, 1, 1] = work.weight[i, 2, 2] = 1.0
    return count_fill(factor, system_of(problem, work), _AFFORDABLE / _FEWEST_TRIES)


@inlined
def _residual(problem: Problem, work: Workspace) -> float:
    """As Newton's method measures it."""
    find_scales(problem, work)
    evaluate(problem, work)
    violated = violation(problem.laws, problem.impulse, problem.used[0], work.rows)[0]
    return max(balance(problem.transpose, problem.impulse, work.blocks), violated)
