"""Impulses on a soft body as a whole: the blocks from `first` up to `end`."""

from contactsim.dynamics.tables import Mechanism, State
from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes, total
from contactsim.numerics.small import (
    ONES,
    ZERO,
    Vec3,
    cross,
    diagonal,
    dot,
    inverse,
    load,
    outer,
    store,
)
from contactsim.numerics.vectors import total_matrix, total_vector


@inlined
def keep_spin(first: int, end: int, mechanism: Mechanism, state: State, momentum: Array) -> None:
    """Give back the angular momentum that the last step lost: h Σ m (v - the mean v) x Δv.

    Implicit Euler takes the elastic forces at the end of the step. Left at that, a body that spins
    at ω would slow by the share (ω h)² in every step.
    """
    masses, lost = mechanism.node_mass, ZERO
    mean = _weighted_mean(first, end, masses, state.velocity)[0]
    for node in range(first + lane(), end, lanes()):
        lost += cross(load(state.velocity, node) - mean, load(state.trend[0], node)) * masses[node]
    push_soft(
        first, end, ZERO, total_vector(lost) * mechanism.timestep, masses, state.nodes, momentum
    )


@compiled
def push_soft(
    first: int, end: int, linear: Vec3, angular: Vec3, masses: Array, nodes: Array, momentum: Array
) -> None:
    """Spread an impulse so that it changes the velocity as it would a rigid body's."""
    (centre, mass), inertia = _weighted_mean(first, end, masses, nodes), diagonal(ZERO)
    for node in range(first + lane(), end, lanes()):
        arm = load(nodes, node) - centre
        inertia += (diagonal(ONES * dot(arm, arm)) - outer(arm, arm)) * masses[node]
    inertia = total_matrix(inertia)
    least = 1e-12 * (inertia.x.x + inertia.y.y + inertia.z.z) + 1e-60  # if crushed to a line
    spin = inverse(inertia + diagonal(ONES * least)) @ angular
    for node in range(first + lane(), end, lanes()):
        change = linear * (1.0 / mass) + cross(spin, load(nodes, node) - centre)
        store(momentum, node, load(momentum, node) + change * masses[node])
    barrier()


@compiled
def _weighted_mean(first: int, end: int, masses: Array, field: Array) -> tuple[Vec3, float]:
    """And the mass."""
    moment, mass = ZERO, 0.0
    for node in range(first + lane(), end, lanes()):
        moment, mass = moment + load(field, node) * masses[node], mass + masses[node]
    mass = total(mass)
    return total_vector(moment) * (1.0 / mass), mass
