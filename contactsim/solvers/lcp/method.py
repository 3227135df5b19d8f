"""Solves the step by Lemke's pivoting. Stabilised, it undoes each position error within the step.

Redundant contacts make M singular, so a little is added to its diagonal; and more, if rounding
spoils the answer all the same.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, Kernel, compiled, inlined
from contactsim.solvers.lcp.basis import (
    Basis,
    blocking_row,
    find_direction,
    make_basis,
    pivot,
    reset_basis,
)
from contactsim.solvers.lcp.variables import (
    VARIABLE,
    Variables,
    find_column,
    find_slack,
    list_variables,
    set_impulses,
)
from contactsim.solvers.method import Method, Options, within_bounds
from contactsim.solvers.problem import Problem
from contactsim.solvers.projections import project_all
from contactsim.solvers.response import find_velocity
from contactsim.solvers.stopping import NOTES, Settings, begin_solve, finishes, is_spent
from contactsim.solvers.sweeps import Sweeps, begin_sweeps, make_sweeps

_MOST_CONSTRAINTS = 600
_PER_BOX = 12  # variables, at most
_SOFTNESS = (1e-10, 1e-8, 1e-6, 1e-4, 1e-2)  # added to M's diagonal, attempt by attempt
_MOST_PIVOTS = 10  # of an attempt, for each variable: past that, rounding has it going in circles
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class LcpOptions(Options):
    """Those of `lcp`."""

    directions: int = within_bounds(8, ge=3, le=32)
    stabilise: bool = True
    convex: bool = False

    @property
    def lifts(self) -> bool:
        return self.convex


class Work(NamedTuple):
    """The options of `lcp` as numbers, and what it works in."""

    directions: int
    recovery_speed: float
    convex: bool
    sweeps: Sweeps
    variables: Variables
    basis: Basis
    cover: Array  # (N,), Lemke's d: uneven, so that no two rows block at once
    q: Array  # (N,)
    z: Array  # (N,)
    best: Array  # (N,), z of the best attempt
    column: Array  # (N,), scratch
    notes: Array


def make_work(problem: Problem, options: LcpOptions) -> Work:
    """For as many constraints as the method takes."""
    most = min(len(problem.impulse), _MOST_CONSTRAINTS)
    size = most * max(options.directions + 2, _PER_BOX)
    q, z, best, column = np.zeros((4, size))
    return Work(
        directions=options.directions,
        recovery_speed=math.inf if options.stabilise else 0.0,
        convex=options.convex,
        sweeps=make_sweeps(problem),
        variables=Variables(np.zeros(size, VARIABLE), np.zeros(1, int), np.zeros((most, 3))),
        basis=make_basis(size),
        cover=1 + np.arange(size) ** 2 * _GOLDEN % 1,
        q=q,
        z=z,
        best=best,
        column=column,
        notes=np.zeros(NOTES),
    )


def lcp_solver(problem: Problem, work: Work, settings: Settings) -> None:
    """An iteration is a pivot."""
    begin_solve(work.notes, settings)
    begin_sweeps(problem, work.recovery_speed, work.sweeps)
    list_variables(problem, work.sweeps.own, work.directions, work.convex, work.variables)
    size, done = work.variables.used[0], 0
    for a in range(size):
        work.best[a] = 0.0
    least = _apply(problem, work, work.best, work.q)
    for softness in _SOFTNESS:
        done = _lemke(problem, work, settings, softness, done)
        residual = _apply(problem, work, work.z, work.column)
        if residual < least:
            least = residual
            for a in range(size):
                work.best[a] = work.z[a]
        if least < settings.tolerance or is_spent(work.notes, settings, done):
            break
    finishes(work.notes, settings, done, _apply(problem, work, work.best, work.column))
    project_all(problem)


@compiled
def _apply(problem: Problem, work: Work, z: Array, w: Array) -> float:
    """Set the impulses, the velocities and w from z. Returns the largest |min(z, w)|, in m/s."""
    set_impulses(work.variables, z, problem)
    find_velocity(problem, work.sweeps.inverse, work.sweeps.scratch)
    find_slack(work.variables, problem, work.sweeps, z, w)
    worst = 0.0
    for a in range(work.variables.used[0]):
        error = abs(min(z[a], w[a])) * work.variables.items[a].root
        worst = max(worst, error if abs(w[a]) < math.inf else math.inf)
    return worst


@inlined
def _lemke(problem: Problem, work: Work, settings: Settings, softness: float, done: int) -> int:
    """Set z. Returns `done` with the pivots added."""
    basis, size = work.basis, work.variables.used[0]
    reset_basis(basis, work.q, size)
    row, need = -1, 0.0
    for a in range(size):
        basis.direction[a] = -work.cover[a]
        if -work.q[a] / work.cover[a] > need:
            row, need = a, -work.q[a] / work.cover[a]
    artificial_row, entering, last = row, 2 * size, done + _MOST_PIVOTS * size
    while row >= 0 and done < last and not is_spent(work.notes, settings, done):
        leaving, done = pivot(basis, row, entering, size), done + 1
        if leaving == 2 * size or basis.value[artificial_row] < 1e-12 * need:
            break
        entering = (leaving + size) % (2 * size)
        _set_column(problem, work, entering, softness)
        find_direction(basis, work.column, size)
        row = blocking_row(basis, size)
    for a in range(size):
        work.z[a] = 0.0
    for a in range(size):
        if size <= basis.variable[a] < 2 * size:
            work.z[basis.variable[a] - size] = max(basis.value[a], 0.0)
    return done


@inlined
def _set_column(problem: Problem, work: Work, variable: int, softness: float) -> None:
    """A variable's column in the tableau: of I for a w, and of -M for a z."""
    size, column = work.variables.used[0], work.column
    if variable >= size:
        find_column(work.variables, problem, work.sweeps, variable - size, column)
        column[variable - size] += softness
    for a in range(size):
        column[a] = -column[a] if variable >= size else (1.0 if a == variable else 0.0)


LCP = Method(
    LcpOptions,
    Kernel(lcp_solver),
    make_work,
    max_iterations=20_000,
    most_constraints=_MOST_CONSTRAINTS,
)
