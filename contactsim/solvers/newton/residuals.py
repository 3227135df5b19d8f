"""How far an iterate is from solving the problem, measured as velocities."""

import math

from contactsim.fem.elements import add_impulse, begin_step
from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes, largest, total
from contactsim.numerics.small import (
    ONES,
    ZERO,
    Vec3,
    dot,
    load,
    load_mat,
    norm,
    over,
    store,
    times,
)
from contactsim.numerics.sparse import BlockMatrix, diagonal_of, row_times
from contactsim.solvers.newton.workspace import Blocks, Rows, Workspace
from contactsim.solvers.problem import CONTACT, Laws, Problem
from contactsim.solvers.projections import project

_LEAST_MOBILITY = 1e-12  # 1/kg, for a row that nothing can move


@inlined
def find_scales(problem: Problem, work: Workspace) -> None:
    """Fill in D and w, which turn impulses into velocities."""
    mass, inertia = problem.mass, work.blocks.inertia
    for i in range(lane(), len(inertia), lanes()):
        store(inertia, i, diagonal_of(mass, i) + ONES * work.stiffness[i])
    for e in range(lane(), len(problem.pressure), lanes()):
        work.strain.pressure[e] = problem.pressure[e]
    begin_step(problem.elements, problem.position, work.strain)
    for i in range(lane(), problem.used[0], lanes()):
        w = mobility(problem.jacobian, i, inertia)
        if problem.laws.kind[i] == CONTACT:
            w = ONES * (dot(w, ONES) / 3.0)
        store(work.rows.mobility, i, w)
    barrier()


@inlined
def mobility(jacobian: BlockMatrix, i: int, inertia: Array) -> Vec3:
    """The diagonal of J_i D⁻¹ J_iᵀ."""
    w = ONES * _LEAST_MOBILITY
    for entry in range(jacobian.start[i], jacobian.start[i + 1]):
        j, d = load_mat(jacobian.value, entry), load(inertia, jacobian.column[entry])
        w += Vec3(dot(j.x, over(j.x, d)), dot(j.y, over(j.y, d)), dot(j.z, over(j.z, d)))
    return w


@compiled
def evaluate(problem: Problem, work: Workspace) -> None:
    """Bring all that depends on v alone up to date: the smooth terms, and u."""
    v, smooth = problem.velocity, work.blocks.smooth
    for i in range(lane(), problem.used[0], lanes()):
        store(work.rows.rate, i, row_times(problem.jacobian, i, v) + load(problem.laws.bias, i))
    for i in range(lane(), len(v), lanes()):
        store(smooth, i, row_times(problem.mass, i, v) - load(problem.momentum, i))
    add_impulse(problem.elements, problem.timestep, v, work.strain, smooth)


@compiled
def balance(transpose: BlockMatrix, impulse: Array, blocks: Blocks) -> float:
    """Set g = smooth - Jᵀ p, and return the largest |g / D|."""
    worst = 0.0
    for i in range(lane(), len(blocks.smooth), lanes()):
        g = load(blocks.smooth, i) - row_times(transpose, i, impulse)
        store(blocks.imbalance, i, g)
        size = norm(over(g, load(blocks.inertia, i)))
        worst = max(worst, size if size < math.inf else math.inf)  # NaN counts as infinite
    return largest(worst)


@compiled
def drift(mass: BlockMatrix, soft_start: Array, imbalance: Array) -> float:
    """The largest error of a soft body's mean velocity, |Σ g| / mass.

    Stiffness makes D far larger than a node's mass, so a small g / D can hide a net force.
    """
    worst = 0.0
    for body in range(len(soft_start) - 1):
        net, weight = ZERO, 0.0
        for i in range(soft_start[body] + lane(), soft_start[body + 1], lanes()):
            net += load(imbalance, i)
            weight += mass.value[mass.start[i], 0, 0]
        worst = max(worst, norm(Vec3(total(net.x), total(net.y), total(net.z))) / total(weight))
    return worst


@compiled
def violation(laws: Laws, impulse: Array, count: int, rows: Rows) -> tuple[float, float]:
    """The largest s |p - Proj(p - (u + c p)/s)|, s = w + c: of all rows, and of holding ones."""
    worst = worst_holding = 0.0
    for i in range(lane(), count, lanes()):
        p, compliance = load(impulse, i), load(laws.compliance, i)
        scale = load(rows.mobility, i) + compliance
        z = p - over(load(rows.rate, i) + times(compliance, p), scale)
        allowed = project(laws, i, z)
        error = times(p - allowed, scale)
        worst = max(worst, norm(error))
        for k in range(3):
            if allowed[k] == z[k] and compliance[k] == 0.0:
                worst_holding = max(worst_holding, abs(error[k]))
    return largest(worst), largest(worst_holding)
