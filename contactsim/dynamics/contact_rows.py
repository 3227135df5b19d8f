"""Contacts, as rows of the problem: the velocity of A relative to B, along normal and tangents."""

import math

from contactsim.collision.contacts import TOUCHING, ContactList, pair_key
from contactsim.collision.shapes import SOFT, acceleration_at, velocity_at
from contactsim.dynamics.chains import add_chain
from contactsim.dynamics.tables import Mechanism
from contactsim.dynamics.terms import UNRESOLVED
from contactsim.numerics.compiler import Array, Record, inlined
from contactsim.numerics.lanes import lane, lanes, total
from contactsim.numerics.small import (
    ZERO,
    Mat3,
    Vec3,
    axes_around,
    combine,
    cross,
    dot,
    load,
    mat,
    norm,
    put,
    store,
    store_mat,
    vec,
)
from contactsim.numerics.sparse import BlockMatrix
from contactsim.solvers.problem import CONTACT, Laws, Problem, Sites

_CARRIED = 0.1  # the most relative speed, as a share of the speed, at which two sides move as one


@inlined
def contact_axes(contact: Record) -> Mat3:
    """Normal, tangent and tangent, as rows."""
    return axes_around(vec(contact.normal))


@inlined
def add_contact_row(
    contact: Record,
    shapes: Array,
    mechanism: Mechanism,
    axes: Array,
    curved: bool,
    row: int,
    jacobian: BlockMatrix,
    laws: Laws,
) -> None:
    """A contact may close its gap, and no more. Overlap is stated apart, as its error."""
    a, b = shapes[contact.shape_a], shapes[contact.shape_b]
    basis, point, entry = contact_axes(contact), vec(contact.point), jacobian.start[row]
    slot_a, slot_b = mechanism.last_slot[a.frame], mechanism.last_slot[b.frame]
    for k in range(6):
        if contact.weights[k] != 0.0:
            jacobian.column[entry] = contact.nodes[k]
            store_mat(jacobian.value, entry, basis * contact.weights[k])
            entry += 1
    first, parents = entry, mechanism.parent_slot
    entry = add_chain(slot_a, point, basis, False, parents, axes, first, entry, jacobian)
    gap = contact.gap if contact.gap > TOUCHING else 0.0
    point -= basis.x * gap
    entry = add_chain(slot_b, point, basis * -1.0, False, parents, axes, first, entry, jacobian)
    jacobian.start[row + 1] = entry

    friction = min(a.friction, b.friction)
    bias = -contact.rebound if contact.rebound > 0.0 else gap / mechanism.timestep
    laws.kind[row], laws.friction[row] = CONTACT, friction if friction < math.inf else 1.0
    first_body = len(mechanism.last_slot) - len(mechanism.bodies)
    curvature = _curvature(contact, a, b, first_body, mechanism.timestep) if curved else ZERO
    put(contact.curvature, curvature)
    store(laws.bias, row, Vec3(bias, 0.0, 0.0) + basis @ vec(contact.curvature))
    store(laws.compliance, row, ZERO)
    store(laws.error, row, Vec3(min(contact.gap + TOUCHING, 0.0), 0.0, 0.0))


@inlined
def curvature_work(contacts: ContactList, problem: Problem) -> float:
    """J: what the solved step's impulses put in because of `_curvature`."""
    work, first = 0.0, problem.used[0] - contacts.used[0]
    for i in range(lane(), contacts.used[0], lanes()):
        curvature = vec(contacts.items[i].curvature)
        if dot(curvature, curvature) > 0.0:
            work -= dot(
                load(problem.impulse, first + i), contact_axes(contacts.items[i]) @ curvature
            )
    return total(work)


@inlined
def add_site(contact: Record, row: int, sites: Sites) -> None:
    sites.pair[row], sites.approach[row] = pair_key(contact), contact.approach
    store(sites.point, row, vec(contact.point))
    store(sites.normal, row, vec(contact.normal))


@inlined
def _curvature(contact: Record, a: Record, b: Record, first_body: int, h: float) -> Vec3:
    """h/2 times the two sides' relative acceleration at constant joint speeds, if one is carried.

    In a step, links move along arcs, and free bodies and nodes along straight lines. With equal
    velocities alone, an object would drift through a hand that swings it, by h/2 ∫ v²/r dt. The
    accelerations are compared at the carried object's centre, not at the contact: so its rolling
    does not count, and the rows of all fingers ask for the same rigid motion. Objects that are
    merely hooked together get none: for them it can ask the impossible.
    """
    point = vec(contact.point)
    sliding = norm(vec(contact.travel) * (1.0 / h) - velocity_at(b, point))
    speed = min(norm(vec(a.velocity)) + a.whirl, norm(vec(b.velocity)) + b.whirl)
    if sliding >= _CARRIED * speed or b.kind == SOFT:
        return ZERO
    a_is_link, b_is_link = 0 < a.frame < first_body, 0 < b.frame < first_body
    if not (a_is_link or b_is_link) or h * max(norm(vec(a.spin)), norm(vec(b.spin))) > UNRESOLVED:
        return ZERO
    if a.kind == SOFT:
        return acceleration_at(b, point) * (-0.5 * h)
    carried = a if not a_is_link or (b_is_link and a.extent <= b.extent) else b
    centre = vec(carried.position)
    if carried.frame >= first_body:  # its centre of mass, whichever of its shapes this is
        offset = combine(mat(carried.offset_rotation), vec(carried.offset_position))
        centre -= mat(carried.rotation) @ offset
    turning = cross(vec(a.spin_rate) - vec(b.spin_rate), point - centre)
    return (acceleration_at(a, centre) - acceleration_at(b, centre) + turning) * (0.5 * h)
