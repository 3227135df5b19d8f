"""A soft object."""

import numpy as np

from contactsim.engine import Engine
from contactsim.handles.pose import quaternion_of
from contactsim.model import soft_bodies
from contactsim.numerics.compiler import Array
from contactsim.scene.tetrahedra import volumes


class SoftBody:
    """Its pose is its centre of mass, and the rotation that best fits its vertices."""

    def __init__(self, name: str, engine: Engine) -> None:
        self.name, self._engine = name, engine

    @property
    def _body(self) -> soft_bodies.SoftBody:
        return self._engine.model.soft_bodies[self.name]

    @property
    def _shares(self) -> Array:
        return self._body.node_mass / self.mass

    @property
    def mass(self) -> float:
        return float(self._body.node_mass.sum())

    @property
    def vertices(self) -> Array:
        return self._engine.state.nodes[self._body.blocks].copy()

    @property
    def tetrahedra(self) -> Array:
        return self._body.mesh.tetrahedra.copy()

    @property
    def volume(self) -> float:
        return float(volumes(self.vertices, self._body.mesh.tetrahedra).sum())

    @property
    def position(self) -> Array:
        return self._shares @ self.vertices

    @property
    def quaternion(self) -> Array:
        rest, shares = self._body.mesh.points, self._shares
        left, _, right = np.linalg.svd((self.vertices.T * shares) @ (rest - shares @ rest))
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        return quaternion_of(left @ right)

    @property
    def velocity(self) -> Array:
        return self._shares @ self._engine.state.velocity[self._body.blocks]
