"""Wrenches applied from outside, as momentum."""

from contactsim.collision.shapes import to_world
from contactsim.dynamics.tables import Mechanism, Motion, State
from contactsim.numerics.compiler import Array, Record, inlined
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
    put,
    store,
    vec,
)


@inlined
def add_loads(mechanism: Mechanism, state: State, motion: Motion, momentum: Array) -> None:
    for i in range(len(state.loads)):
        applied = state.loads[i]
        span = min(applied.remaining, mechanism.timestep)
        if span <= 0.0:
            continue
        linear, angular = vec(applied.force) * span, vec(applied.torque) * span
        if applied.first_node < applied.end_node:
            _push_soft(applied, linear, angular, mechanism.node_mass, state.nodes, momentum)
        angular += cross(to_world(motion.frames[applied.frame], vec(applied.point)), linear)
        slot = mechanism.last_slot[applied.frame]
        while slot >= 0:
            axis = motion.axes[slot]
            momentum[slot // 3, slot % 3] += dot(load(axis, 0), linear) + dot(
                load(axis, 1), angular
            )
            slot = mechanism.parent_slot[slot]


@inlined
def spend_loads(timestep: float, frames: Array, loads: Array) -> None:
    """Record what each did in the step, for the sensors, and count down its time."""
    for i in range(len(loads)):
        applied = loads[i]
        span = min(applied.remaining, timestep)
        force, point = vec(applied.force) * (span / timestep), vec(applied.point)
        moment = cross(to_world(frames[applied.frame], point), force)
        put(applied.last[0], force)
        put(applied.last[1], vec(applied.torque) * (span / timestep) + moment)
        applied.remaining -= span


@inlined
def _push_soft(
    applied: Record, linear: Vec3, angular: Vec3, masses: Array, nodes: Array, momentum: Array
) -> None:
    """Spread the impulse so that it changes the velocity as it would a rigid body's."""
    mass, centre, inertia = 0.0, ZERO, diagonal(ZERO)
    for node in range(applied.first_node, applied.end_node):
        mass += masses[node]
        centre += (load(nodes, node) - centre) * (masses[node] / mass)
    for node in range(applied.first_node, applied.end_node):
        arm = load(nodes, node) - centre
        inertia += (diagonal(ONES * dot(arm, arm)) - outer(arm, arm)) * masses[node]
    spin = inverse(inertia) @ angular
    for node in range(applied.first_node, applied.end_node):
        change = linear * (1.0 / mass) + cross(spin, load(nodes, node) - centre)
        store(momentum, node, load(momentum, node) + change * masses[node])
