"""Checks that no shape strayed farther from its course than collision detection allowed for.

Detection extrapolates the velocities from before the solve, give or take each shape's slack. If
the solve changed a velocity by more, as a blow does, the step is done again with more slack.
"""

import numpy as np

from contactsim.collision.shapes import SOFT
from contactsim.dynamics.kinematics import twist
from contactsim.dynamics.tables import Mechanism, Motion, State
from contactsim.numerics.compiler import Array, Record, inlined
from contactsim.numerics.lanes import barrier, lane, lanes, largest
from contactsim.numerics.small import Vec3, cross, load, norm, vec

_LEAST_SLACK = 1e-4  # m, beside what gravity adds in two steps
_FADING = 0.7  # the share of its slack that a shape keeps from step to step


@inlined
def slack_check(
    mechanism: Mechanism, state: State, motion: Motion, shapes: Array, solved: Array, lift: float
) -> bool:
    """Update `state.slack`. Returns whether it was enough for the `solved` velocities.

    Under a convex method, a contact acts across a gap of up to `lift` times its sliding in a step.
    """
    h, enough = mechanism.timestep, True
    least = least_slack(h, Vec3(*mechanism.gravity))
    for i in range(len(shapes)):
        if shapes[i].kind == SOFT or mechanism.last_slot[shapes[i].frame] >= 0:
            stray = h * _speed_change(shapes[i], mechanism, motion.axes, state.velocity, solved)
            stray += lift * h * (norm(vec(shapes[i].velocity)) + _rim_speed(shapes[i]))
            enough = enough and stray <= state.slack[i]
            barrier()
            if lane() == 0:
                state.slack[i] = max(least, 1.5 * stray, _FADING * state.slack[i])
    return enough


def largest_friction(shapes: Array) -> float:
    """That any contact can have. Between two shapes that state none, it is 1."""
    stated = shapes["friction"][np.isfinite(shapes["friction"])]
    return float(stated.max(initial=len(shapes) - len(stated) > 1))


@inlined
def _rim_speed(shape: Record) -> float:
    return norm(vec(shape.spin)) * (shape.extent + shape.radius)


@inlined
def least_slack(timestep: float, gravity: Vec3) -> float:
    return _LEAST_SLACK + 2.0 * timestep * timestep * norm(gravity)


@inlined
def _speed_change(
    shape: Record, mechanism: Mechanism, axes: Array, before: Array, after: Array
) -> float:
    """A bound on how much the velocity of any point of the shape has changed."""
    if shape.kind == SOFT:
        change = 0.0
        for node in range(shape.first_vertex + lane(), shape.end_vertex, lanes()):
            change = max(change, norm(load(after, node) - load(before, node)))
        return largest(change)
    linear, spin = twist(mechanism.last_slot[shape.frame], mechanism.parent_slot, axes, after)
    centre = linear + cross(spin, vec(shape.position))
    return norm(centre - vec(shape.velocity)) + norm(spin - vec(shape.spin)) * shape.extent
