"""Makes a solved step the new state: x += h (v + the projection's correction)."""

from contactsim.collision.contacts import ContactList
from contactsim.dynamics.contact_rows import contact_axes
from contactsim.dynamics.energy import find_allowance
from contactsim.dynamics.inertia import Midpoint
from contactsim.dynamics.loads import spend_loads
from contactsim.dynamics.rebounds import work_of
from contactsim.dynamics.tables import Before, Mechanism, RobotTerms, State
from contactsim.dynamics.terms import of_dof, robot_mass
from contactsim.numerics.compiler import Array, Kernel, Record, compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes, total
from contactsim.numerics.rotations import rotation_matrix, turn
from contactsim.numerics.small import Vec3, combine, dot, load, mat, norm, put, store, vec
from contactsim.numerics.sparse import row_times
from contactsim.numerics.vectors import clear, copy, mix
from contactsim.solvers.problem import Problem

_SLOWEST_BOUNCE = 0.01  # m/s, beside what gravity adds in two steps


def integration(
    mechanism: Mechanism,
    links: Array,
    terms: RobotTerms,
    midpoint: Midpoint,
    frames: Array,
    shapes: Array,
    contacts: ContactList,
    problem: Problem,
    correction: Array,
    state: State,
) -> None:
    """`correction` is used up, and left zero."""
    h, velocity = mechanism.timestep, problem.velocity
    if lane() == 0:
        _remember(mechanism, state.coordinates, terms.velocity, velocity, frames, state.before)
        spend_loads(h, frames, state.loads)
        for t in range(len(mechanism.trees)):
            tree = mechanism.trees[t]
            _find_reaction(tree, mechanism, terms, midpoint.bias, velocity, state.reaction)
            midpoint.allowances[t, 0], turned = find_allowance(
                tree, mechanism, links, terms, state, velocity, correction
            )
            midpoint.allowances[t, 1] = max(midpoint.allowances[t, 1], turned)
        state.contacts.used[0], midpoint.straight[0] = contacts.used[0], False
    barrier()
    mix(1.0, velocity, 1.0, correction, correction)
    displacement(mechanism, correction, state)
    clear(correction)

    first = len(state.joint_impulse)
    slowest = _SLOWEST_BOUNCE + 2.0 * h * norm(Vec3(*mechanism.gravity))
    for i in range(lane(), contacts.used[0], lanes()):
        _settle_contact(contacts.items[i], shapes, problem, first + i, midpoint.coasting, slowest)
        state.contacts.items[i] = contacts.items[i]
    copy(problem.impulse, first, state.joint_impulse)
    _find_trend(state.velocity, velocity, state.trend)
    copy(velocity, len(velocity), state.velocity)
    _carry_spins(mechanism, frames[len(terms.placements) :], state)


@compiled
def displacement(mechanism: Mechanism, velocity: Array, state: State) -> None:
    """Move everything at `velocity` for a step, which uses that array up."""
    shift = velocity
    mix(mechanism.timestep, velocity, 0.0, velocity, shift)
    for t in range(lane(), len(mechanism.trees), lanes()):
        tree = mechanism.trees[t]
        _move_robot(tree, mechanism.slot[tree.first_dof] // 3, shift, state.coordinates)
    for i in range(lane(), len(mechanism.bodies), lanes()):
        pose, block = state.poses[i], mechanism.bodies[i].block
        put(pose, vec(pose) + load(shift, block))
        turn(load(shift, block + 1), pose[3:])
    for node in range(len(mechanism.parent_slot) // 3 + lane(), len(shift), lanes()):
        store(state.nodes, node, load(state.nodes, node) + load(shift, node))
    barrier()


INTEGRATE = Kernel(integration)
DISPLACE = Kernel(displacement)


@inlined
def _carry_spins(mechanism: Mechanism, frames: Array, state: State) -> None:
    """Turn each body's spin with it, from its old frame: else the correction changes its energy."""
    for i in range(lane(), len(mechanism.bodies), lanes()):
        block = mechanism.bodies[i].block + 1
        own = combine(mat(frames[i].rotation), load(state.velocity, block))
        store(state.velocity, block, rotation_matrix(state.poses[i, 3:]) @ own)
    barrier()


@inlined
def _find_trend(old: Array, new: Array, trend: Array) -> None:
    """Expect the change to repeat if that would have been the better guess for this step."""
    plain = extrapolated = 0.0
    for i in range(lane(), len(new), lanes()):
        change = load(new, i) - load(old, i)
        miss = change - load(trend[0], i)
        plain, extrapolated = plain + dot(change, change), extrapolated + dot(miss, miss)
        store(trend[0], i, change)
    repeats = total(extrapolated) < 0.25 * total(plain)
    mix(1.0 if repeats else 0.0, trend[0], 0.0, trend[0], trend[1])


@inlined
def _remember(
    mechanism: Mechanism,
    coordinates: Array,
    old: Array,
    solved: Array,
    frames: Array,
    before: Before,
) -> None:
    for i in range(len(coordinates)):
        before.coordinates[i] = coordinates[i]
    for i in range(len(old)):
        new = of_dof(solved, mechanism, i)
        before.velocity[i], before.mean_velocity[i] = old[i], 0.5 * (old[i] + new)
        before.acceleration[i] = (new - old[i]) / mechanism.timestep
    for i in range(len(frames)):
        before.frames[i] = frames[i]


@inlined
def _find_reaction(
    tree: Record, mechanism: Mechanism, terms: RobotTerms, bias: Array, velocity: Array, out: Array
) -> None:
    """M Δv + h bias."""
    for i in range(tree.first_dof, tree.first_dof + tree.dofs):
        out[i] = mechanism.timestep * bias[i]
        for j in range(tree.first_dof, tree.first_dof + tree.dofs):
            out[i] += robot_mass(terms, i, j) * (of_dof(velocity, mechanism, j) - terms.velocity[j])


@inlined
def _move_robot(tree: Record, block: int, shift: Array, coordinates: Array) -> None:
    own, base_dofs = coordinates[tree.first_coordinate :], 0
    if tree.floating:
        put(own, vec(own) + load(shift, block))
        turn(rotation_matrix(own[3:]) @ load(shift, block + 1), own[3:])
        own, base_dofs = own[7:], 6
    for k in range(base_dofs, tree.dofs):
        own[k - base_dofs] += shift[block + k // 3, k % 3]


@inlined
def _settle_contact(
    contact: Record, shapes: Array, problem: Problem, row: int, before: Array, slowest_bounce: float
) -> None:
    """Record what a contact did. An impact ends this step in touch, and rebounds in the next."""
    p, rate = load(problem.impulse, row), row_times(problem.jacobian, row, problem.velocity)
    put(contact.impulse, combine(contact_axes(contact), p))
    contact.sticking = norm(Vec3(0.0, p.y, p.z)) < (1.0 - 1e-6) * problem.laws.friction[row] * p.x
    struck = p.x > 0.0 and contact.rebound == 0.0 and contact.approach > slowest_bounce
    restitution = max(shapes[contact.shape_a].restitution, shapes[contact.shape_b].restitution)
    contact.rebound = restitution * contact.approach if struck else 0.0
    contact.work = work_of(problem, row, before) if p.x > 0.0 else 0.0
    rate += load(problem.laws.bias, row)
    contact.sliding = norm(Vec3(0.0, rate.y, rate.z)) if p.x > 0.0 else 0.0
    contact.slip += problem.timestep * contact.sliding
