"""Constraints as equations h = 0, and their linearisation: α J Δv + C Δλ = -h.

    contact     φ(u_n, r λ_n) = 0,    φ(a, b) = a + b - √(a² + b²), or min(a, b)
    friction    u_t + W λ_t = 0,      W = r (|u_t| - ψ)/(r |λ_t| + ψ),
                                      ψ = φ(|u_t|, r μ λ_n - r |λ_t|)

The impulse is α λ, and α is 1 wherever a solution has any. Bounds use the minimum map. As
velocities and impulses, the paper's r = 1 is 1/h² for contact and 1/h for friction, and its
r = h² is 1.
"""

import math
from typing import NamedTuple

from contactsim.numerics.compiler import compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes, largest
from contactsim.numerics.small import (
    ONES,
    Vec3,
    diagonal,
    load,
    load_mat,
    norm,
    over,
    store,
    store_mat,
    times,
)
from contactsim.numerics.sparse import row_times
from contactsim.solvers.macklin.workspace import IDENTITY, MASS, Work
from contactsim.solvers.problem import CONTACT, Laws, Problem
from contactsim.solvers.projections import derivative, project
from contactsim.solvers.residuals import evened, recovering_bias, size_of

_LEAST_DENOMINATOR = 0.1  # of W, as a share of r μ λ_n


class Linear(NamedTuple):
    """A constraint's complementarity function, linearised."""

    weight: Vec3  # α
    compliance: Vec3  # C
    error: Vec3  # h
    impulse: Vec3


@compiled
def linearise_constraints(problem: Problem, work: Work) -> float:
    """Set their rows of A, C and h, and the impulses. Returns the largest error of a law, m/s."""
    laws, jacobian, matrix, worst = problem.laws, problem.jacobian, work.schur.matrix, 0.0
    for i in range(lane(), problem.used[0], lanes()):
        row, w = work.first + i, load(work.mobility, i)
        u = row_times(jacobian, i, problem.velocity) + recovering_bias(problem, i, math.inf)
        if laws.kind[i] == CONTACT:
            r = _scaling(work.choices.preconditioner, w, problem.timestep)
            p = load(work.multiplier, row)
            linear = _contact(u, p, r, laws.friction[i], work.choices.minimum)
        else:
            linear = _box(laws, i, u, load(work.multiplier, row), w)
            store(work.multiplier, row, linear.impulse)
        store(work.schur.compliance, row, linear.compliance)
        store(work.error, row, linear.error)
        store(problem.impulse, i, linear.impulse)
        for entry in range(jacobian.start[i], jacobian.start[i + 1]):
            block = diagonal(linear.weight) @ load_mat(jacobian.value, entry)
            store_mat(matrix.value, matrix.start[work.first] + entry, block)
        z, scale = _trial(laws, i, u, linear.impulse, evened(laws, i, w))
        worst = max(worst, size_of(times(linear.impulse - project(laws, i, z), scale)))
    barrier()
    return largest(worst)


@inlined
def _scaling(choice: int, w: Vec3, h: float) -> tuple[float, float]:
    """r, for contact and for friction."""
    if choice == MASS:
        return w.x, 0.5 * (w.y + w.z)
    return (1.0 / (h * h), 1.0 / h) if choice == IDENTITY else (1.0, 1.0)


@inlined
def _ncp(a: float, b: float, minimum: bool) -> Vec3:
    """φ, ∂φ/∂a and ∂φ/∂b."""
    length = math.sqrt(a * a + b * b)
    if minimum or length == 0.0:
        return Vec3(a, 1.0, 0.0) if a < b else Vec3(b, 0.0, 1.0)
    value = 2.0 * a * b / (a + b + length) if a + b > 0.0 else a + b - length  # keeps its digits
    return Vec3(value, 1.0 - a / length, 1.0 - b / length)


@inlined
def _contact(u: Vec3, p: Vec3, r: tuple[float, float], friction: float, minimum: bool) -> Linear:
    value, alpha, beta = _ncp(u.x, r[0] * p.x, minimum)
    limit, active, give = r[1] * friction * p.x, 0.0, r[1]
    if limit > 0.0:
        speed, force = norm(Vec3(0.0, u.y, u.z)), r[1] * norm(Vec3(0.0, p.y, p.z))
        psi = _ncp(speed, limit - force, minimum).x
        active, give = 1.0, r[1] * (speed - psi) / max(force + psi, _LEAST_DENOMINATOR * limit)
    weight = Vec3(alpha, active, active)
    error = Vec3(value, active * u.y + give * p.y, active * u.z + give * p.z)
    return Linear(weight, Vec3(beta * r[0], give, give), error, times(weight, p))


@inlined
def _box(laws: Laws, i: int, u: Vec3, p: Vec3, w: Vec3) -> Linear:
    """A row that would pass a bound is put there, and takes no part."""
    z, scale = _trial(laws, i, u, p, w)
    slope, compliance = derivative(laws, i, z), load(laws.compliance, i)
    free = Vec3(slope.x.x, slope.y.y, slope.z.z)
    impulse = times(free, p) + times(ONES - free, project(laws, i, z))
    error = times(free, u + times(compliance, p))
    return Linear(free, times(free, compliance) + times(ONES - free, scale), error, impulse)


@inlined
def _trial(laws: Laws, i: int, u: Vec3, p: Vec3, w: Vec3) -> tuple[Vec3, Vec3]:
    """z = p - (u + c p)/s, and s = w + c."""
    compliance = load(laws.compliance, i)
    return p - over(u + times(compliance, p), w + compliance), w + compliance
