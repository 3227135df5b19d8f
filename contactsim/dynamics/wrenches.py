"""Sums the last step's contact forces, part by part."""

from contactsim.collision.contacts import TOUCHING, ContactList
from contactsim.numerics.compiler import Array, Kernel, compiled, inlined
from contactsim.numerics.lanes import lane
from contactsim.numerics.small import ZERO, Vec3, cross, load, store, vec


@compiled
def contact_sums(contacts: ContactList, shapes: Array, timestep: float, out: Array) -> None:
    """`out` is (parts, 2, 3): the force on each, and the torque about the world's origin."""
    if lane() > 0:
        return
    for part in range(len(out)):
        store(out[part], 0, ZERO)
        store(out[part], 1, ZERO)
    for i in range(contacts.used[0]):
        contact = contacts.items[i]
        force, point = vec(contact.impulse) * (1.0 / timestep), vec(contact.point)
        _add(force, point, out[shapes[contact.shape_a].part])
        if contact.gap > TOUCHING:
            point -= vec(contact.normal) * contact.gap
        _add(-force, point, out[shapes[contact.shape_b].part])


SUM_CONTACTS = Kernel(contact_sums)


@inlined
def _add(force: Vec3, point: Vec3, wrench: Array) -> None:
    store(wrench, 0, load(wrench, 0) + force)
    store(wrench, 1, load(wrench, 1) + cross(point, force))
