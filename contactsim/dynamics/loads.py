"""Wrenches applied from outside, as momentum."""

from contactsim.collision.shapes import to_world
from contactsim.dynamics.soft_momentum import push_soft
from contactsim.dynamics.tables import Mechanism, Motion, State
from contactsim.numerics.compiler import Array, inlined
from contactsim.numerics.lanes import lane
from contactsim.numerics.small import (
    cross,
    dot,
    load,
    put,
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
            first, end = applied.first_node, applied.end_node
            push_soft(first, end, linear, angular, mechanism.node_mass, state.nodes, momentum)
        angular += cross(to_world(motion.frames[applied.frame], vec(applied.point)), linear)
        slot = mechanism.last_slot[applied.frame] if lane() == 0 else -1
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
