"""The stress, strain and contact pressure of a soft body."""

import numpy as np

from contactsim.dynamics.tables import State
from contactsim.fem.elements import make_strain
from contactsim.fem.green import green_strain
from contactsim.fem.stress import FIND_STRESS
from contactsim.model.model import Model
from contactsim.model.soft_bodies import SoftBody
from contactsim.model.tables import Tables
from contactsim.numerics.compiler import Array


def stress_of(body: SoftBody, tables: Tables, state: State) -> Array:
    """(t, 3, 3), Pa: Cauchy's, of each tetrahedron's element, in world axes."""
    h, elements = tables.mechanism.timestep * state.substep["last"].item(), tables.elements
    start, out = state.nodes - h * state.velocity, np.zeros((len(elements.volume), 3, 3))
    strain = make_strain(len(elements.volume), len(elements.nodes))
    FIND_STRESS(elements, h, start, state.velocity, strain, out)
    return out[body.elements][body.cluster]


def von_mises(stress: Array) -> Array:
    """(t,), of stresses (t, 3, 3)."""
    mean = np.trace(stress, axis1=1, axis2=2)[:, None, None] / 3
    return np.sqrt(1.5) * np.linalg.norm(stress - mean * np.eye(3), axis=(1, 2))


def strain_of(body: SoftBody, state: State) -> Array:
    """(t, 3, 3): Green's, of each tetrahedron, in the body's own axes."""
    corners = body.mesh.tetrahedra
    return green_strain(body.mesh.points[corners], state.nodes[body.blocks][corners])


def contact_pressure_of(body: SoftBody, model: Model, state: State) -> Array:
    """(n,), Pa: each vertex's normal force, over a third of its triangles as it sees them."""
    return _pressure(body, state, state.contacts.filled(), model.scene.timestep)


def peak_pressure_of(body: SoftBody, model: Model, state: State) -> float:
    """Pa: the largest of those in any substep of the last step."""
    found, peak = state.contacts.filled(), 0.0
    for own in np.split(found, np.flatnonzero(np.diff(found["interval"][:, 0])) + 1):
        if len(own):
            seconds = model.scene.timestep * own["interval"][0, 1]
            peak = max(peak, float(_pressure(body, state, own, seconds).max()))
    return peak


def _pressure(body: SoftBody, state: State, found: Array, seconds: float) -> Array:
    forces = np.zeros_like(state.nodes)
    pressing = found["normal"] * np.einsum("ij,ij->i", found["impulse"], found["normal"])[:, None]
    np.add.at(forces, found["nodes"], found["weights"][:, :, None] * pressing[:, None])
    forces = forces[body.blocks] / seconds
    triangles = body.surface.features["nodes"][body.surface.features["count"] == 3]
    a, b, c = state.nodes[body.blocks][triangles].transpose(1, 0, 2)
    facing = np.einsum("tj,tkj->tk", np.cross(c - a, b - a) / 6, forces[triangles]).clip(0)
    seen = np.bincount(triangles.ravel(), facing.ravel(), len(forces))  # area x |force|
    return np.divide((forces**2).sum(axis=1), seen, out=np.zeros(len(seen)), where=seen > 0)
