"""The mass matrix M, and the momentum that each body would end the step with if left alone.

Velocities lie half a step before and after the positions, so forces that depend on velocity belong
at their mean. They are quadratic, c(v), and c(v + Δ/2) = c(v) + c'(v) Δ/2 to second order. Taken
at the old velocity instead, they would feed energy into every swinging or tumbling thing.
"""

import math
from typing import NamedTuple

import numpy as np

from contactsim.dynamics.tables import Mechanism, RobotTerms, State
from contactsim.dynamics.terms import of_dof, robot_mass, turn_of, weight_on
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.small import (
    ONES,
    Vec3,
    cross,
    diagonal,
    dot,
    inverse,
    load,
    mat,
    skew,
    store,
    store_mat,
    transpose,
)
from contactsim.numerics.sparse import BlockMatrix

_STILL = 1e-3  # rad in a step, below which these forces can do no harm
_MOST_CHANGE = 0.05  # rad or m: of h Δ
_MOST_GAIN = 1.1  # of kinetic energy from these forces, which the change of M then takes back


class Midpoint(NamedTuple):
    """What the stages of one step tell each other of the motion through it."""

    bias: Array  # (dofs,), N or N m: the robots' bias forces at the mean velocity
    coasting: Array  # (n, 3): the old velocities, with free bodies' spins as c alone leaves them
    system: Array  # (d, d + 1), scratch for the largest tree
    allowances: Array  # (trees, 2): the most energy that each may end the step with, and its turn
    straight: Array  # (1,), whether this attempt at the step has contacts ignore the links' arcs


def make_midpoint(mechanism: Mechanism) -> Midpoint:
    largest = mechanism.trees["dofs"].max(initial=0)
    bias, system = np.zeros(len(mechanism.slot)), np.zeros((largest, largest + 1))
    coasting = np.zeros((len(mechanism.node_mass), 3))
    allowances = np.zeros((len(mechanism.trees), 2))
    return Midpoint(bias, coasting, system, allowances, np.zeros(1, bool))


@inlined
def add_robots(
    mechanism: Mechanism,
    state: State,
    terms: RobotTerms,
    midpoint: Midpoint,
    mass: BlockMatrix,
    momentum: Array,
) -> None:
    """M v - h bias, and then joint damping d and springs k, implicitly: M += h d + h² k."""
    h, slot = mechanism.timestep, mechanism.slot
    for t in range(len(mechanism.trees)):
        tree = mechanism.trees[t]
        first, dofs = tree.first_dof, tree.dofs
        plausible = _find_midpoint_bias(tree, mechanism, state, terms, midpoint)
        moving = not plausible or turn_of(tree, h, terms) > _STILL
        midpoint.allowances[t, 1] = _limit_bias(h, tree, terms, midpoint) if moving else 0.0
        for i in range(first, first + dofs):
            for j in range(first, first + dofs):
                entry = mass.start[slot[i] // 3] + (j - first) // 3
                mass.value[entry, slot[i] % 3, slot[j] % 3] = robot_mass(terms, i, j)
            momentum[slot[i] // 3, slot[i] % 3] = _momentum(i, tree, terms) - h * midpoint.bias[i]
    for j in range(len(mechanism.joints)):
        joint = mechanism.joints[j]
        block, k = slot[joint.dof] // 3, slot[joint.dof] % 3
        entry = mass.start[block] + block - mass.column[mass.start[block]]
        mass.value[entry, k, k] += h * (joint.damping + h * joint.spring)
        momentum[block, k] -= h * joint.spring * (state.coordinates[joint.coordinate] - joint.rest)


@inlined
def _find_midpoint_bias(
    tree: Record, mechanism: Mechanism, state: State, terms: RobotTerms, midpoint: Midpoint
) -> bool:
    """Predict Δ from (M + h c'/2) Δ = reaction - h bias, with the last step's reaction.

    Returns whether that is plausible. On a light link, a reaction that a heavy one took up can
    predict any speed; the last step's own Δ is then used instead.
    """
    h, first, n, a = mechanism.timestep, tree.first_dof, tree.dofs, midpoint.system
    for i in range(n):
        for j in range(n):
            slope = terms.bias_slope[first + i, first + j]
            a[i, j] = robot_mass(terms, first + i, first + j) + 0.5 * h * slope
        a[i, n] = state.reaction[first + i] - h * terms.bias[first + i]
    _eliminate(a, n)
    plausible = True
    for i in range(n):
        plausible = plausible and h * abs(a[i, n]) < _MOST_CHANGE
    for i in range(0 if plausible else n):
        a[i, n] = of_dof(state.trend[0], mechanism, first + i)
    for i in range(n):
        bias = terms.bias[first + i]
        for j in range(n):
            bias += 0.5 * terms.bias_slope[first + i, first + j] * a[j, n]
        midpoint.bias[first + i] = bias
    return plausible


@inlined
def _limit_bias(h: float, tree: Record, terms: RobotTerms, midpoint: Midpoint) -> float:
    """So that the velocity w which c alone leads to, M w = M v - h c, has about the energy of v.

    Returns the turn from v to w, in M's norm. On a light link it can be far more than any joint's.
    """
    first, n, a, bias = tree.first_dof, tree.dofs, midpoint.system, midpoint.bias
    before = after = swerve = 0.0
    for i in range(n):
        a[i, n] = -h * (bias[first + i] - weight_on(first + i, tree, terms))
        for j in range(n):
            a[i, j] = robot_mass(terms, first + i, first + j)
        momentum = _momentum(first + i, tree, terms)
        a[i, n], before = a[i, n] + momentum, before + momentum * terms.velocity[first + i]
        bias[first + i] = a[i, n]  # M w, for now
    _eliminate(a, n)
    for i in range(n):
        after += a[i, n] * bias[first + i]
        change = bias[first + i] - _momentum(first + i, tree, terms)
        swerve += (a[i, n] - terms.velocity[first + i]) * change
    share = min(math.sqrt(_MOST_GAIN * before / after), 1.0) if 0.0 < after < math.inf else 0.0
    for i in range(first, first + n):
        change = _momentum(i, tree, terms) - share * bias[i] if share > 0.0 else 0.0
        bias[i] = weight_on(i, tree, terms) + change / h
    return math.sqrt(swerve / before) if swerve > 0.0 and before > 0.0 else 0.0


@inlined
def _momentum(dof: int, tree: Record, terms: RobotTerms) -> float:
    """A row of M v."""
    momentum = 0.0
    for other in range(tree.first_dof, tree.first_dof + tree.dofs):
        momentum += robot_mass(terms, dof, other) * terms.velocity[other]
    return momentum


@compiled
def _eliminate(a: Array, n: int) -> None:
    """Gauss-Jordan, which leaves the solution in column n. M dominates, so it needs no pivoting."""
    for k in range(n):
        for i in range(n):
            ratio = 0.0 if i == k else a[i, k] / a[k, k]
            for j in range(k, n + 1):
                a[i, j] -= ratio * a[k, j]
    for i in range(n):
        a[i, n] /= a[i, i]


@inlined
def add_body(
    body: Record,
    frame: Record,
    h: float,
    fall: Vec3,
    velocity: Array,
    mass: BlockMatrix,
    momentum: Array,
) -> None:
    """A free body, with c(ω) = ω x I ω. `fall` is the velocity that gravity adds in a step.

    c does no work, so the new spin is scaled to the old one's energy, however far it turns. It
    takes the old one's place in `velocity`.
    """
    rotation, spin = mat(frame.rotation), load(velocity, body.block + 1)
    inertia = rotation @ mat(body.inertia) @ transpose(rotation)
    slope = skew(spin) @ inertia - skew(inertia @ spin)
    change = inverse(inertia + slope * (0.5 * h)) @ (cross(spin, inertia @ spin) * -h)
    before, after = dot(spin, inertia @ spin), dot(spin + change, inertia @ (spin + change))
    if 0.0 < after < math.inf:
        spin = (spin + change) * math.sqrt(before / after)
    store(velocity, body.block + 1, spin)
    store_mat(mass.value, mass.start[body.block], diagonal(ONES * body.mass))
    store_mat(mass.value, mass.start[body.block + 1], inertia)
    store(momentum, body.block, (load(velocity, body.block) + fall) * body.mass)
    store(momentum, body.block + 1, inertia @ spin)
