"""Fills in the problem of one step."""

import numpy as np

from contactsim.collision.contacts import ContactList
from contactsim.dynamics.contact_rows import add_contact_row, add_site, contact_axes
from contactsim.dynamics.inertia import Midpoint, add_body, add_robots
from contactsim.dynamics.joint_rows import add_joint_rows
from contactsim.dynamics.loads import add_loads
from contactsim.dynamics.loop_rows import add_loop_rows
from contactsim.dynamics.pin_rows import add_pin_rows
from contactsim.dynamics.soft_momentum import guess_turn, keep_spin
from contactsim.dynamics.tables import (
    ROWS_PER_JOINT,
    ROWS_PER_LOOP,
    Mechanism,
    Motion,
    RobotTerms,
    State,
)
from contactsim.fem.elements import Elements
from contactsim.numerics.compiler import Array, Kernel, inlined
from contactsim.numerics.lanes import barrier, lane, lanes
from contactsim.numerics.small import ONES, Vec3, diagonal, load, store, store_mat, vec
from contactsim.numerics.sparse import (
    BlockMatrix,
    dense_groups,
    transpose_into,
)
from contactsim.numerics.vectors import copy, mix
from contactsim.solvers.problem import Problem, make_room, make_sites


def make_problem(
    mechanism: Mechanism, elements: Elements, soft_start: Array, state: State, contacts: int
) -> Problem:
    """An empty problem with room for so many contacts."""
    n, joints = len(mechanism.node_mass), len(mechanism.joints)
    chained = ROWS_PER_LOOP * len(mechanism.loops) + len(mechanism.pins) + contacts
    capacity = ROWS_PER_JOINT * joints + chained
    entries = 3 * joints + chained * (2 * max(_longest_chain(mechanism), 3))
    return Problem(
        timestep=mechanism.timestep,
        mass=_mass_pattern(mechanism),
        elements=elements,
        position=state.nodes,
        soft_start=soft_start,
        pressure=state.pressure,
        sites=make_sites(capacity),
        **make_room(n, capacity, entries),
    )


def _longest_chain(mechanism: Mechanism) -> int:
    """The most blocks that can move one frame."""
    return (mechanism.trees["dofs"].max(initial=0) + 2) // 3


def _mass_pattern(mechanism: Mechanism) -> BlockMatrix:
    """With ones on the diagonal, which stay in the slots that only pad a robot."""
    sizes = (mechanism.trees["dofs"] + 2) // 3
    n = len(mechanism.node_mass)
    group = np.concatenate([np.repeat(np.arange(len(sizes)), sizes), np.arange(sizes.sum(), n)])
    mass = dense_groups(group)
    mass.value[mass.column == np.repeat(np.arange(n), np.diff(mass.start))] = np.eye(3)
    return mass


def problem_assembly(
    mechanism: Mechanism,
    state: State,
    terms: RobotTerms,
    motion: Motion,
    shapes: Array,
    contacts: ContactList,
    midpoint: Midpoint,
    problem: Problem,
) -> None:
    """The last step's impulses, and its velocities with their trend, are the first guess."""
    momentum, soft_start = problem.momentum, problem.soft_start
    fall = Vec3(*mechanism.gravity) * mechanism.timestep
    copy(state.velocity, len(momentum), midpoint.coasting)
    if lane() == 0:
        add_robots(mechanism, state, terms, midpoint, problem.mass, momentum)
        _add_rows(mechanism, state, motion, shapes, contacts, not midpoint.straight[0], problem)
    for i in range(lane(), len(mechanism.bodies), lanes()):
        body, frame = mechanism.bodies[i], motion.frames[len(terms.placements) + i]
        add_body(body, frame, mechanism.timestep, fall, midpoint.coasting, problem.mass, momentum)
    for node in range(soft_start[0] + lane(), len(momentum), lanes()):
        mass = mechanism.node_mass[node]
        store_mat(problem.mass.value, problem.mass.start[node], diagonal(ONES * mass))
        store(momentum, node, (load(state.velocity, node) + fall) * mass)
    barrier()
    for body in range(len(soft_start) - 1):
        keep_spin(soft_start[body], soft_start[body + 1], mechanism, state, momentum)
    add_loads(mechanism, state, motion, momentum)
    copy(state.joint_impulse, len(state.joint_impulse), problem.impulse)
    mix(1.0, state.velocity, 1.0, state.trend[1], problem.velocity)
    for body in range(len(soft_start) - 1):
        guess_turn(soft_start[body], soft_start[body + 1], mechanism, state, problem.velocity)


@inlined
def _add_rows(
    mechanism: Mechanism,
    state: State,
    motion: Motion,
    shapes: Array,
    contacts: ContactList,
    curved: bool,
    problem: Problem,
) -> None:
    """For one lane: each row of J begins where the last one ends."""
    first, jacobian, laws = len(state.joint_impulse), problem.jacobian, problem.laws
    add_joint_rows(mechanism, state, jacobian, laws)
    add_loop_rows(mechanism, motion, jacobian, laws)
    add_pin_rows(mechanism, state.nodes, motion, jacobian, laws)
    for i in range(contacts.used[0]):
        contact, row = contacts.items[i], first + i
        add_contact_row(contact, shapes, mechanism, motion.axes, curved, row, jacobian, laws)
        add_site(contact, row, problem.sites)
        store(problem.impulse, row, contact_axes(contact) @ vec(contact.impulse))
    problem.used[0] = first + contacts.used[0]
    transpose_into(jacobian, problem.used[0], problem.transpose)


ASSEMBLE = Kernel(problem_assembly)
