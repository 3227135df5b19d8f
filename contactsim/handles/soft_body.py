"""A soft object."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from contactsim.engine import Engine
from contactsim.errors import Named, SceneError
from contactsim.files import replacing, user_path
from contactsim.handles.pose import checked_items, checked_vector, quaternion_of
from contactsim.model import soft_bodies
from contactsim.numerics.compiler import Array
from contactsim.scene.schema import LARGEST_COMMAND
from contactsim.scene.tetrahedra import volumes
from contactsim.sensors import tissue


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

    @vertices.setter
    def vertices(self, places: ArrayLike) -> None:
        """Put them there, at rest."""
        state, blocks = self._engine.state, self._body.blocks
        points = checked_vector(places, len(self._body.node_mass), 3)
        state.nodes[blocks], state.velocity[blocks], state.trend[:, blocks] = points, 0.0, 0.0
        self._engine.locate()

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

    @property
    def pressure(self) -> dict[str, float]:
        """Pa, in each of its regions."""
        pressures, regions = self._engine.state.pressure[self._body.elements], self._body.regions
        return Named("region", {name: pressures.item(own[0]) for name, own in regions.items()})

    def command(self, pressure: Mapping[str, float]) -> None:
        """Set the pressure of each region named. If any name or value is wrong, nothing changes."""
        body = self._body
        changes = [
            (name, body.regions[name], value) for name, value in checked_items(pressure, "region")
        ]
        for name, _, value in changes:
            if not abs(value) <= LARGEST_COMMAND:
                raise SceneError(f"region {name!r} cannot have a pressure of {value}")
        for _, elements, value in changes:
            self._engine.state.pressure[body.first_element + elements] = value

    @property
    def stress(self) -> Array:
        """(tetrahedra, 3, 3), Pa: Cauchy's, in world axes."""
        return tissue.stress_of(self._body, self._engine.model, self._engine.state)

    @property
    def von_mises(self) -> Array:
        return tissue.von_mises(self.stress)

    @property
    def strain(self) -> Array:
        """(tetrahedra, 3, 3): Green's, in its own axes."""
        return tissue.strain_of(self._body, self._engine.state)

    @property
    def contact_pressure(self) -> Array:
        """(vertices,), Pa."""
        return tissue.contact_pressure_of(self._body, self._engine.model, self._engine.state)

    @property
    def peak_stress(self) -> float:
        return float(self.von_mises.max())

    @property
    def peak_strain(self) -> float:
        """The largest principal strain, stretched or squeezed."""
        return float(np.abs(np.linalg.eigvalsh(self.strain)).max())

    @property
    def peak_contact_pressure(self) -> float:
        return float(self.contact_pressure.max())

    def save_vtk(self, path: str | os.PathLike[str]) -> None:
        """Write its mesh as it is now, with all these fields, to a .vtu or .vtk file."""
        import meshio

        body, state, stress = self._body, self._engine.state, self.stress
        if Path(path).suffix.lower() not in (".vtu", ".vtk"):
            raise SceneError(f"{path}: expected a name that ends in .vtu or .vtk")
        at_vertices = {
            "displacement": self.vertices - body.position,
            "velocity": state.velocity[body.blocks],
            "contact_pressure": self.contact_pressure,
        }
        in_cells = {
            "stress": [stress.reshape(-1, 9)],
            "von_mises": [tissue.von_mises(stress)],
            "strain": [self.strain.reshape(-1, 9)],
            "pressure": [state.pressure[body.elements][body.cluster]],
        }
        mesh = meshio.Mesh(self.vertices, [("tetra", self.tetrahedra)], at_vertices, in_cells)
        with replacing(user_path(path)) as draft:
            mesh.write(draft)
