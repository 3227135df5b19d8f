"""Removes overlap and drift by moving positions alone, adding no velocity and no reported force.

It is a second problem over the step's own rows: the least motion, weighted by mass, that undoes
what the step would leave of overlap, of passed limits and of loose couplings, and keeps loaded
rigid contacts from drifting apart. It has no friction, drives or elements. A little compliance
keeps it solvable when something is wedged.
"""

import math

import numpy as np

from contactsim.collision.contacts import TOUCHING, ContactList
from contactsim.dynamics.joint_rows import limit_gaps
from contactsim.dynamics.loop_rows import first_loop_row, loop_axes, loop_error
from contactsim.dynamics.tables import ROWS_PER_JOINT, ROWS_PER_LOOP, Mechanism, State
from contactsim.fem.elements import make_elements
from contactsim.numerics.compiler import Array, Kernel, Record, inlined
from contactsim.numerics.lanes import barrier, lane, lanes, largest
from contactsim.numerics.small import ONES, ZERO, Vec3, dot, load, norm, store, vec
from contactsim.numerics.sparse import diagonal_of, row_times
from contactsim.numerics.vectors import clear
from contactsim.solvers.problem import Problem, make_laws
from contactsim.solvers.residuals import mobility

_NEGLIGIBLE = TOUCHING / 2  # m or rad: less than this is left alone
_CLOSED = 1e-7  # m or rad: likewise, for a loop
_RATE = 0.2  # m/s: the fastest that old overlap is undone, beside what turning makes of it
_JOINT_RATE = 1.0  # m/s or rad/s: likewise for limits, couplings and loops
_SOFTNESS = 1e-4  # the compliance, as a share of a row's mobility


def make_projection(problem: Problem) -> Problem:
    """The projection's problem. It shares the mass and the Jacobian with the step's."""
    n, capacity = len(problem.velocity), len(problem.impulse)
    return problem._replace(
        momentum=np.zeros((n, 3)),
        elements=make_elements(np.zeros((n, 3)), np.zeros((0, 4), int), np.zeros((0, 3))),
        laws=make_laws(capacity),  # all boxes
        velocity=np.zeros((n, 3)),
        impulse=np.zeros((capacity, 3)),
        pressure=np.zeros(0),
    )


def projection_assembly(
    mechanism: Mechanism,
    state: State,
    shapes: Array,
    contacts: ContactList,
    step: Problem,
    out: Problem,
) -> bool:
    """Fill `out` from the solved `step`. Returns whether there is anything to remove."""
    h, laws, worst = mechanism.timestep, out.laws, 0.0
    for j in range(lane(), len(mechanism.joints), lanes()):
        joint, row = mechanism.joints[j], ROWS_PER_JOINT * j
        q, loose = state.coordinates[joint.coordinate], step.laws.error[row, 2]
        bound = step.laws.upper[row, 2]
        store(laws.bias, row, Vec3(0.0, 0.0, min(max(loose / h, -_JOINT_RATE), _JOINT_RATE)))
        store(laws.lower, row, Vec3(0.0, 0.0, -bound))
        store(laws.upper, row, Vec3(0.0, 0.0, bound))
        below, above = limit_gaps(joint, q + h * row_times(step.jacobian, row, step.velocity).x)
        store(
            laws.bias,
            row + 1,
            Vec3(max(below / h, -_JOINT_RATE), max(above / h, -_JOINT_RATE), 0.0),
        )
        store(laws.upper, row + 1, Vec3(math.inf, math.inf, 0.0))
        worst = max(worst, abs(loose), -below, -above)
    for row in range(first_loop_row(mechanism) + lane(), len(state.joint_impulse), lanes()):
        store(laws.bias, row, ZERO)
        store(laws.lower, row, load(step.laws.lower, row))
        store(laws.upper, row, load(step.laws.upper, row))
    for i in range(lane(), contacts.used[0], lanes()):
        row = len(state.joint_impulse) + i
        contact, rate = contacts.items[i], row_times(step.jacobian, row, step.velocity).x
        gap = contact.gap + h * (rate + dot(vec(contact.curvature), vec(contact.normal)))
        fastest = (
            _RATE + _dip_rate(shapes[contact.shape_a], h) + _dip_rate(shapes[contact.shape_b], h)
        )
        fresh = min(gap - min(contact.gap, 0.0), 0.0)  # what an unconverged solve is about to add
        store(laws.bias, row, Vec3(max(gap / h, fresh / h - fastest), 0.0, 0.0))
        rigid = step.jacobian.column[step.jacobian.start[row]] < step.soft_start[0]
        held = rigid and step.impulse[row, 0] > 0.0 and abs(gap) <= 2.0 * TOUCHING
        store(laws.lower, row, Vec3(-math.inf if held else 0.0, 0.0, 0.0))
        store(laws.upper, row, Vec3(math.inf, 0.0, 0.0))
        worst = max(worst, abs(gap) if held else -gap)
    needed = largest(worst) > _NEGLIGIBLE
    if needed:
        _soften(out)
    return needed


def closing_assembly(mechanism: Mechanism, state: State, frames: Array, out: Problem) -> bool:
    """After the step, refill `out` to close the loops. Returns whether any is open.

    How far a loop opens is known only from the new `frames`. The Jacobian stays the step's.
    """
    laws, worst = out.laws, 0.0
    for row in range(
        lane(), out.used[0], lanes()
    ):  # all else has been undone, and must only not get worse
        for k in range(3):
            laws.bias[row, k] = max(laws.bias[row, k], 0.0) if laws.lower[row, k] == 0.0 else 0.0
    barrier()
    for i in range(lane(), ROWS_PER_LOOP * len(mechanism.loops), lanes()):
        loop, row = mechanism.loops[i // ROWS_PER_LOOP], first_loop_row(mechanism) + i
        error = loop_axes(loop, state.before.frames) @ loop_error(
            loop, i % ROWS_PER_LOOP == 1, frames
        )
        for k in range(3):
            if laws.upper[row, k] > 0.0:
                laws.bias[row, k] = min(
                    max(error[k] / mechanism.timestep, -_JOINT_RATE), _JOINT_RATE
                )
                worst = max(worst, abs(error[k]))
    _soften(out)
    return largest(worst) > _CLOSED


ASSEMBLE_PROJECTION = Kernel(projection_assembly)
ASSEMBLE_CLOSING = Kernel(closing_assembly)


@inlined
def _dip_rate(shape: Record, h: float) -> float:
    """m/s: twice as fast as a shape can sink in, by moving along arcs where the step has lines."""
    return h * (shape.whirl * norm(vec(shape.spin)) + norm(vec(shape.acceleration)))


@inlined
def _soften(out: Problem) -> None:
    inertia = out.velocity  # as scratch
    for i in range(lane(), len(inertia), lanes()):
        store(inertia, i, diagonal_of(out.mass, i))
    barrier()
    for row in range(lane(), out.used[0], lanes()):
        w = dot(mobility(out.jacobian, row, inertia), ONES) / 3.0
        store(out.laws.compliance, row, ONES * (_SOFTNESS * w))
        store(out.impulse, row, ZERO)
    barrier()
    clear(inertia)
