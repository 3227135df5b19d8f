"""The mass matrix M, and the momentum that each body would end the step with if left alone.

Velocities lie half a step before and after the positions, so forces that depend on velocity belong
at their mean. They are quadratic, c(v), and c(v + Δ/2) = c(v) + c'(v) Δ/2 to second order. Taken
at the old velocity instead, they would feed energy into every swinging or tumbling thing.
"""

from typing import NamedTuple

import numpy as np

from contactsim.dynamics.tables import Mechanism, RobotTerms, State
from contactsim.numerics.compiler import Array, Record, inlined
from contactsim.numerics.small import (
    ONES,
    Vec3,
    cross,
    diagonal,
    inverse,
    load,
    mat,
    skew,
    store,
    store_mat,
    transpose,
)
from contactsim.numerics.sparse import BlockMatrix


class Midpoint(NamedTuple):
    bias: Array  # (dofs,), N or N m: the robots' bias forces at the mean velocity
    system: Array  # (d, d + 1), scratch for the largest tree


def make_midpoint(mechanism: Mechanism) -> Midpoint:
    largest = mechanism.trees["dofs"].max(initial=0)
    return Midpoint(np.zeros(len(mechanism.slot)), np.zeros((largest, largest + 1)))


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
        first, dofs = mechanism.trees[t].first_dof, mechanism.trees[t].dofs
        _find_midpoint_bias(h, first, dofs, terms, state.reaction, midpoint)
        for i in range(first, first + dofs):
            value = -h * midpoint.bias[i]
            for j in range(first, first + dofs):
                entry = mass.start[slot[i] // 3] + (j - first) // 3
                mass.value[entry, slot[i] % 3, slot[j] % 3] = robot_mass(terms, i, j)
                value += robot_mass(terms, i, j) * terms.velocity[j]
            momentum[slot[i] // 3, slot[i] % 3] = value
    for j in range(len(mechanism.joints)):
        joint = mechanism.joints[j]
        block, k = slot[joint.dof] // 3, slot[joint.dof] % 3
        entry = mass.start[block] + block - mass.column[mass.start[block]]
        mass.value[entry, k, k] += h * (joint.damping + h * joint.spring)
        momentum[block, k] -= h * joint.spring * (state.coordinates[joint.coordinate] - joint.rest)


@inlined
def robot_mass(terms: RobotTerms, i: int, j: int) -> float:
    return terms.mass[max(i, j), min(i, j)]


@inlined
def _find_midpoint_bias(
    h: float, first: int, n: int, terms: RobotTerms, reaction: Array, midpoint: Midpoint
) -> None:
    """Predict Δ from (M + h c'/2) Δ = reaction - h bias, with the last step's reaction."""
    a = midpoint.system
    for i in range(n):
        for j in range(n):
            slope = terms.bias_slope[first + i, first + j]
            a[i, j] = robot_mass(terms, first + i, first + j) + 0.5 * h * slope
        a[i, n] = reaction[first + i] - h * terms.bias[first + i]
    for k in range(n):  # Gauss-Jordan; M dominates, so it needs no pivoting
        for i in range(n):
            ratio = 0.0 if i == k else a[i, k] / a[k, k]
            for j in range(k, n + 1):
                a[i, j] -= ratio * a[k, j]
    for i in range(n):
        bias = terms.bias[first + i]
        for j in range(n):
            bias += 0.5 * terms.bias_slope[first + i, first + j] * a[j, n] / a[j, j]
        midpoint.bias[first + i] = bias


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
    """A free body, with c(ω) = ω x I ω. `fall` is the velocity that gravity adds in a step."""
    rotation, spin = mat(frame.rotation), load(velocity, body.block + 1)
    inertia = rotation @ mat(body.inertia) @ transpose(rotation)
    slope = skew(spin) @ inertia - skew(inertia @ spin)
    change = inverse(inertia + slope * (0.5 * h)) @ (cross(spin, inertia @ spin) * -h)
    store_mat(mass.value, mass.start[body.block], diagonal(ONES * body.mass))
    store_mat(mass.value, mass.start[body.block + 1], inertia)
    store(momentum, body.block, (load(velocity, body.block) + fall) * body.mass)
    store(momentum, body.block + 1, inertia @ (spin + change))
