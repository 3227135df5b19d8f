"""One free vector x stands for both impulses and velocities, so that the laws always hold:

    f = Proj(-x),    u = f + x,    r(x) = (A - I) f - x + v0,    A = J M⁻¹ Jᵀ + compliance

Each row is scaled by the root of A's diagonal, s, so that f and u weigh alike at any mass.
Vectors are (constraints, 3), and a dense matrix has three rows and columns for each constraint.
"""

from typing import NamedTuple

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.small import (
    Mat3,
    Vec3,
    dot,
    load,
    load_mat,
    over,
    put_mat,
    store,
    times,
    vec,
)
from contactsim.numerics.sparse import row_times
from contactsim.solvers.problem import Laws, Problem
from contactsim.solvers.projections import derivative, project
from contactsim.solvers.residuals import evened
from contactsim.solvers.response import coupling
from contactsim.solvers.sweeps import Sweeps


class Model(NamedTuple):
    """The problem in contact space, as dense arrays."""

    used: Array  # (1,), the constraints
    laws: Laws
    scale: Array  # s
    matrix: Array  # A - I
    free: Array  # v0
    force: Array  # f, at the x last evaluated
    residual: Array  # r, likewise


@inlined
def fill_model(problem: Problem, sweeps: Sweeps, model: Model) -> None:
    """`problem.velocity` is that without any impulse."""
    count, laws = problem.used[0], problem.laws
    for i in range(count):
        own = load_mat(sweeps.own, i)
        w = evened(laws, i, Vec3(own.x.x, own.y.y, own.z.z)) + load(laws.compliance, i)
        store(model.scale, i, Vec3(w.x**0.5, w.y**0.5, w.z**0.5))
        rate = row_times(problem.jacobian, i, problem.velocity) + load(sweeps.bias, i)
        store(model.free, i, over(rate, load(model.scale, i)))
    for i in range(count):
        for j in range(count):
            put_mat(
                model.matrix[3 * i :, 3 * j :], coupling(problem.jacobian, sweeps.inverse, i, j)
            )
    for a in range(3 * count):
        model.matrix[a, a] += laws.compliance[a // 3, a % 3]
        for b in range(3 * count):
            model.matrix[a, b] /= model.scale[a // 3, a % 3] * model.scale[b // 3, b % 3]
        model.matrix[a, a] -= 1.0


@inlined
def trial_impulse(model: Model, i: int, x: Vec3) -> Vec3:
    """-x, in N s."""
    return -over(x, load(model.scale, i))


@inlined
def slope(model: Model, i: int, x: Vec3) -> Mat3:
    """-∂f/∂x."""
    return derivative(model.laws, i, trial_impulse(model, i, x))


@compiled
def evaluate(model: Model, x: Array) -> float:
    """Set f and r. Returns the cost, ½ r · r."""
    count, cost = model.used[0], 0.0
    for i in range(count):
        impulse = project(model.laws, i, trial_impulse(model, i, load(x, i)))
        store(model.force, i, times(impulse, load(model.scale, i)))
    for i in range(count):
        r = matrix_times(model, i, model.force) - load(x, i) + load(model.free, i)
        store(model.residual, i, r)
        cost += 0.5 * dot(r, r)
    return cost


@compiled
def matrix_times(model: Model, i: int, x: Array) -> Vec3:
    """Block i of (A - I) x."""
    a = b = c = 0.0
    for j in range(model.used[0]):
        own, rows = load(x, j), model.matrix[3 * i :, 3 * j :]
        a, b, c = a + dot(vec(rows[0]), own), b + dot(vec(rows[1]), own), c + dot(vec(rows[2]), own)
    return Vec3(a, b, c)
