"""Minimises ½ |r(x)|² by Gauss-Newton steps with Levenberg-Marquardt damping λ, along active edges:

    g = Jᵀ r,    H = Jᵀ J + λ I,    Newton point x - H⁻¹ g,    Cauchy point x - g (g·g)/(g·H g)

If the Newton point gains less than half of what it promised, the dogleg through both is searched.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, Kernel, compiled, inlined
from contactsim.numerics.dense import leading_dot, solve_definite
from contactsim.numerics.small import (
    ONES,
    Vec3,
    diagonal,
    load,
    load_mat,
    mat,
    over,
    put_mat,
    store,
    store_mat,
    times,
    transpose,
    vec,
)
from contactsim.numerics.sparse import multiply
from contactsim.numerics.vectors import copy
from contactsim.solvers.method import Method, Options
from contactsim.solvers.problem import CONTACT, Problem
from contactsim.solvers.projections import project
from contactsim.solvers.residuals import size_of
from contactsim.solvers.response import find_velocity
from contactsim.solvers.stopping import NOTES, Settings, begin_solve, finishes
from contactsim.solvers.sweeps import Sweeps, begin_sweeps, make_sweeps
from contactsim.solvers.todorov.edges import MOST_CROSSINGS, find_active_edges, keep_on_cones
from contactsim.solvers.todorov.model import Model, evaluate, fill_model, matrix_times, slope
from contactsim.solvers.todorov.search import search

ACCEPTED = NOTES  # a further note: the iterations that took the Newton point
_MOST_CONSTRAINTS = 400
_AT_REST = 1e-6  # m/s: a contact with a larger bias has a gap
_LEAST_DAMPING, _FIRST_DAMPING, _MOST_DAMPING = 1e-13, 1e-9, 1.0


@dataclass(frozen=True)
class TodorovOptions(Options):
    """Those of `todorov`."""

    warm_start: bool = True

    @property
    def projects(self) -> bool:
        return True


class Points(NamedTuple):
    """Values of x."""

    current: Array
    newton: Array
    cauchy: Array
    trial: Array
    best: Array


class Work(NamedTuple):
    """The options of `todorov` as numbers, and what it works in."""

    warm_start: bool
    sweeps: Sweeps
    model: Model
    points: Points
    free: Array  # (constraints, 3, 3): projects along the active edges
    on_cone: Array  # (constraints,)
    columns: Array  # Jᵀ, along the edges
    hessian: Array  # H
    flat: Array  # (3, 3 x constraints): r, g, and scratch
    shares: Array  # scratch of the line search
    notes: Array


def make_work(problem: Problem, options: TodorovOptions) -> Work:
    """For as many constraints as the method takes."""
    most = min(len(problem.impulse), _MOST_CONSTRAINTS)
    matrix, columns, hessian = np.zeros((3, 3 * most, 3 * most))
    scale, free, force, residual = np.zeros((4, most, 3))
    return Work(
        warm_start=options.warm_start,
        sweeps=make_sweeps(problem),
        model=Model(problem.used, problem.laws, scale, matrix, free, force, residual),
        points=Points(*np.zeros((5, most, 3))),
        free=np.zeros((most, 3, 3)),
        on_cone=np.zeros(most, bool),
        columns=columns,
        hessian=hessian,
        flat=np.zeros((3, 3 * most)),
        shares=np.zeros(MOST_CROSSINGS * most + 2),
        notes=np.zeros(NOTES + 1),
    )


def todorov_solver(problem: Problem, work: Work, settings: Settings) -> None:
    """Leave its answer in the problem, and the rest in the notes."""
    model, x, inverse = work.model, work.points.current, work.sweeps.inverse
    begin_solve(work.notes, settings)
    begin_sweeps(problem, 0.0, work.sweeps)
    multiply(inverse, problem.momentum, len(problem.velocity), problem.velocity)
    fill_model(problem, work.sweeps, model)
    _begin(problem.impulse, work)
    done = 0 if work.warm_start else 1
    cost, damping, work.notes[ACCEPTED] = evaluate(model, x), _FIRST_DAMPING, done
    while not finishes(work.notes, settings, done, _largest_error(model)):
        accepted, improved = _iterate(work, cost, damping)
        damping = min(max(damping * (0.1 if accepted else 10.0), _LEAST_DAMPING), _MOST_DAMPING)
        work.notes[ACCEPTED] += accepted
        cost, done = evaluate(model, x), done + 1
        if not improved:  # a local minimum
            finishes(work.notes, settings, done, _largest_error(model))
            break
    for i in range(problem.used[0]):
        impulse = over(load(model.force, i), load(model.scale, i))
        store(problem.impulse, i, project(problem.laws, i, impulse))
    find_velocity(problem, inverse, work.sweeps.scratch)


@inlined
def _begin(guess: Array, work: Work) -> None:
    """x = u - f, from the guess; or else from the Newton point of all that touch sticking."""
    model, x, count = work.model, work.points.current, work.model.used[0]
    for i in range(count):
        impulse = load(guess, i) * (1.0 if work.warm_start else 0.0)
        store(model.force, i, times(impulse, load(model.scale, i)))
    for i in range(count):
        store(x, i, matrix_times(model, i, model.force) + load(model.free, i))
        touches = model.laws.bias[i, 0] <= _AT_REST or model.free[i, 0] < 0.0
        if not work.warm_start and model.laws.kind[i] == CONTACT and touches:
            store(x, i, Vec3(-1e-100, 0.0, 0.0))
        store_mat(work.free, i, diagonal(ONES))
        work.on_cone[i] = False
    if not work.warm_start:
        evaluate(model, x)
        _find_points(work, _FIRST_DAMPING)
        copy(work.points.newton, count, x)


@inlined
def _iterate(work: Work, cost: float, damping: float) -> tuple[bool, bool]:
    """Move x. Returns whether to the Newton point, and whether at all."""
    model, (x, newton, cauchy, trial, best) = work.model, work.points
    find_active_edges(model, x, work.free, work.on_cone)
    promised = _find_points(work, damping)
    if cost - evaluate(model, newton) >= 0.5 * promised > 0.0:
        copy(newton, model.used[0], x)
        return True, True
    least = search(model, (x, cauchy), cost, work.shares, trial, best)
    least = search(model, (cauchy, newton), least, work.shares, trial, best)
    if least < cost:
        copy(best, model.used[0], x)
    return False, least < cost


@compiled
def _find_points(work: Work, damping: float) -> float:
    """Set the Newton and the Cauchy point. Returns the gain that the first promises."""
    model, points, size = work.model, work.points, 3 * work.model.used[0]
    r, g, step = work.flat[0], work.flat[1], work.flat[2]
    _fill_columns(model, points.current, work.free, work.columns)
    for a in range(size):
        r[a] = model.residual[a // 3, a % 3]
    curvature = 0.0
    for a in range(size):
        g[a] = step[a] = leading_dot(work.columns[a], r, size)
        for b in range(a + 1):
            work.hessian[a, b] = leading_dot(work.columns[a], work.columns[b], size)
        work.hessian[a, a] += damping
        curvature += g[a] * (2.0 * leading_dot(work.hessian[a], g, a) + work.hessian[a, a] * g[a])
    solve_definite(work.hessian, size, step)
    length = leading_dot(g, g, size) / curvature if curvature > 0.0 else 0.0
    for i in range(size // 3):
        x, along = load(points.current, i), load_mat(work.free, i)
        store(points.newton, i, x - along @ vec(step[3 * i :]))
        store(points.cauchy, i, x - vec(g[3 * i :]) * length)
    keep_on_cones(model, work.on_cone, points.newton)
    keep_on_cones(model, work.on_cone, points.cauchy)
    return 0.5 * leading_dot(g, step, size)


@inlined
def _fill_columns(model: Model, x: Array, free: Array, out: Array) -> None:
    """Jᵀ, for J = ((A - I) ∂f/∂x - I) `free`."""
    for i in range(model.used[0]):
        along = load_mat(free, i)
        left = along @ transpose(slope(model, i, load(x, i))) * -1.0
        for j in range(model.used[0]):
            block = left @ mat(model.matrix[3 * i :, 3 * j :])
            put_mat(out[3 * i :, 3 * j :], block - along if i == j else block)


@inlined
def _largest_error(model: Model) -> float:
    worst = 0.0
    for i in range(model.used[0]):
        worst = max(worst, size_of(times(load(model.residual, i), load(model.scale, i))))
    return worst


TODOROV = Method(
    TodorovOptions, Kernel(todorov_solver), make_work, most_constraints=_MOST_CONSTRAINTS
)
