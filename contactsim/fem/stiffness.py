"""A positive semidefinite stand-in for the elements' h² ∇²E, in kg, which is fit to be factored.

Elasticity and viscosity together resist with their moduli times h (h + τ).
"""

import numpy as np
import scipy.sparse

from contactsim.fem.elements import Elements, Strain
from contactsim.fem.hourglass import hourglass_stiffness
from contactsim.fem.materials import definite_stiffness
from contactsim.numerics.compiler import compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes
from contactsim.numerics.rotations import nearest_rotation
from contactsim.numerics.small import dot, load, load_mat, store_mat
from contactsim.numerics.sparse import BlockMatrix, find_entry, graph_of


def stiffness_pattern(elements: Elements) -> scipy.sparse.csr_array:
    """Which nodes share an element."""
    members = graph_of(elements.start, elements.nodes, len(elements.corner_start) - 1)
    return members.T @ members


@inlined
def node_stiffness(elements: Elements, h: float, node: int) -> float:
    """About the mean diagonal of a node's own block, at rest."""
    stiffness = 0.0
    for place in range(elements.corner_start[node], elements.corner_start[node + 1]):
        corner = elements.corners[np.uint64(place)]
        e, gradient = elements.owner[np.uint64(corner)], load(elements.gradient, corner)
        mu, lam, damping = load(elements.material, e)
        moduli = (4.0 * mu + lam) * (h + damping)
        stiffness += moduli * elements.volume[np.uint64(e)] * dot(gradient, gradient)
    return stiffness * h / 3.0


@compiled
def add_stiffness(elements: Elements, h: float, strain: Strain, out: BlockMatrix) -> None:
    """At the velocities that `add_impulse` last saw. `out` has the `stiffness_pattern`."""
    for e in range(lane(), len(elements.volume), lanes()):
        store_mat(strain.rotation, e, nearest_rotation(load_mat(strain.current, e)))
    barrier()
    for node in range(lane(), len(elements.corner_start) - 1, lanes()):
        for place in range(elements.corner_start[node], elements.corner_start[node + 1]):
            corner = elements.corners[place]
            e = elements.owner[corner]
            mu, lam, damping = load(elements.material, e)
            scale = elements.volume[e] * h * h
            own = load(elements.gradient, corner) * (scale * (1.0 + damping / h))
            rotation, g = load_mat(strain.rotation, e), load_mat(strain.swelling, e)
            for other in range(elements.start[e], elements.start[e + 1]):
                block = definite_stiffness(
                    rotation, g, own, load(elements.gradient, other), mu, lam
                )
                block += hourglass_stiffness(elements, e, corner, other, h, strain) * scale
                entry = find_entry(out, node, elements.nodes[other])
                store_mat(out.value, entry, load_mat(out.value, entry) + block)
    barrier()
