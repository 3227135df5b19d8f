"""Contacts, as rows of the problem: the velocity of A relative to B, along normal and tangents."""

import math

from contactsim.collision.contacts import TOUCHING
from contactsim.collision.shapes import SOFT, acceleration_at, velocity_at
from contactsim.dynamics.chains import add_chain
from contactsim.dynamics.tables import Mechanism
from contactsim.numerics.compiler import Array, Record, inlined
from contactsim.numerics.small import (
    ZERO,
    Mat3,
    Vec3,
    cross,
    norm,
    perpendicular,
    put,
    store,
    store_mat,
    vec,
)
from contactsim.numerics.sparse import BlockMatrix
from contactsim.solvers.problem import CONTACT, Laws

_CARRIED = 0.1  # the most relative speed, as a share of the speed, at which two sides move as one


@inlined
def contact_axes(contact: Record) -> Mat3:
    """Normal, tangent and tangent, as rows."""
    normal = vec(contact.normal)
    tangent = perpendicular(normal)
    return Mat3(normal, tangent, cross(normal, tangent))


@inlined
def add_contact_row(
    contact: Record,
    shapes: Array,
    mechanism: Mechanism,
    axes: Array,
    row: int,
    jacobian: BlockMatrix,
    laws: Laws,
) -> None:
    """A contact may close its gap, and no more. Overlap is left to `projection`."""
    a, b = shapes[contact.shape_a], shapes[contact.shape_b]
    basis, point, entry = contact_axes(contact), vec(contact.point), jacobian.start[row]
    slot_a, slot_b = mechanism.last_slot[a.frame], mechanism.last_slot[b.frame]
    if a.kind == SOFT:
        for k in range(3):
            if contact.weights[k] > 0.0:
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
    put(contact.curvature, _curvature(contact, a, b, first_body, mechanism.timestep))
    store(laws.bias, row, Vec3(bias, 0.0, 0.0) + basis @ vec(contact.curvature))
    store(laws.compliance, row, ZERO)


@inlined
def _curvature(contact: Record, a: Record, b: Record, first_body: int, h: float) -> Vec3:
    """h/2 times the two sides' relative acceleration at constant joint speeds, if one is carried.

    In a step, links move along arcs, and free bodies and nodes along straight lines. With equal
    velocities alone, an object would drift through a hand that swings it, by h/2 ∫ v²/r dt. The
    accelerations are compared at the carried object's centre, not at the contact: so its rolling
    does not count, and the rows of all fingers ask for the same rigid motion.
    """
    point = vec(contact.point)
    sliding = norm(vec(contact.travel) * (1.0 / h) - velocity_at(b, point))
    if sliding >= _CARRIED * min(norm(vec(a.velocity)) + a.whirl, norm(vec(b.velocity)) + b.whirl):
        return ZERO
    if a.kind == SOFT:
        return acceleration_at(b, point) * (-0.5 * h) if b.frame < first_body else ZERO
    b_is_carried = a.frame < first_body <= b.frame or b.extent < a.extent
    centre = vec(b.position) if b_is_carried else vec(a.position)
    turning = cross(vec(a.spin_rate) - vec(b.spin_rate), point - centre)
    return (acceleration_at(a, centre) - acceleration_at(b, centre) + turning) * (0.5 * h)
