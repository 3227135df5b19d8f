"""A soft object."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from contactsim.dynamics.tables import State
from contactsim.engine.view import WorldView
from contactsim.errors import Named, SceneError
from contactsim.handles.batch.objects import place_vertices
from contactsim.handles.pose import checked_items, checked_vector, quaternion_of
from contactsim.model import soft_bodies
from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.tetrahedra import volumes
from contactsim.scene.schema import LARGEST_COMMAND
from contactsim.sensors.stress import (
    contact_pressure_of,
    peak_pressure_of,
    strain_of,
    stress_of,
    von_mises,
)
from contactsim.support.files import replacing, user_path


class SoftBody:
    """Its pose is its centre of mass, and the rotation that best fits its vertices."""

    def __init__(self, name: str, engine: WorldView) -> None:
        self.name, self._engine = name, engine

    @property
    def _body(self) -> soft_bodies.SoftBody:
        return self._engine.model.soft_bodies[self.name]

    @property
    def _node_mass(self) -> Array:
        return self._engine.read("node_mass")[self._body.blocks]

    @property
    def mass(self) -> float:
        """kg."""
        return float(self._node_mass.sum())

    @property
    def vertices(self) -> Array:
        """(vertices, 3), m. Set them to put them there, at rest."""
        return self._engine.read("state.nodes")[self._body.blocks].copy()

    @vertices.setter
    def vertices(self, places: ArrayLike) -> None:
        points = checked_vector(places, len(self._body.node_mass), 3)
        place_vertices(self._engine.owner, self.name, points, self._engine.indices)

    @property
    def tetrahedra(self) -> Array:
        """(tetrahedra, 4): the vertices of each."""
        return self._body.mesh.tetrahedra.copy()

    @property
    def volume(self) -> float:
        """m³."""
        return float(volumes(self.vertices, self._body.mesh.tetrahedra).sum())

    @property
    def position(self) -> Array:
        """(3,), m: its centre of mass."""
        return self._engine.placement(self._body.part.name)["position"].copy()

    @property
    def quaternion(self) -> Array:
        """(4,): x, y, z, w of the rotation that best fits its vertices."""
        rest, shares = self._body.mesh.points, self._node_mass / self.mass
        left, _, right = np.linalg.svd((self.vertices.T * shares) @ (rest - shares @ rest))
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        return quaternion_of(left @ right)

    @property
    def velocity(self) -> Array:
        """(3,), m/s, of its centre of mass."""
        return self._engine.placement(self._body.part.name)["velocity"].copy()

    @property
    def regions(self) -> list[str]:
        """Their names."""
        return [*self._body.regions]

    @property
    def pressure(self) -> dict[str, float]:
        """Pa, in each of its regions."""
        pressures = self._engine.read("state.pressure")[self._body.elements]
        regions = self._body.regions
        return Named("region", {name: pressures.item(own[0]) for name, own in regions.items()})

    def command(self, pressure: Mapping[str, float]) -> None:
        """Set each named region's pressure, in Pa. If anything is wrong, nothing changes."""
        body = self._body
        changes = [
            (name, body.regions[name], value) for name, value in checked_items(pressure, "region")
        ]
        for name, _, value in changes:
            if not abs(value) <= LARGEST_COMMAND:
                raise SceneError(f"region {name!r} cannot have a pressure of {value}")
        for _, elements, value in changes:
            self._engine.edit("state.pressure")[body.first_element + elements] = value

    @property
    def stress(self) -> Array:
        """(tetrahedra, 3, 3), Pa: Cauchy's, in world axes."""
        return stress_of(self._body, self._engine.tables, self._engine.state)

    @property
    def von_mises(self) -> Array:
        """(tetrahedra,), Pa."""
        return von_mises(self.stress)

    @property
    def strain(self) -> Array:
        """(tetrahedra, 3, 3): Green's, in its own axes."""
        return strain_of(self._body, self._engine.state)

    @property
    def contact_pressure(self) -> Array:
        """(vertices,), Pa."""
        return contact_pressure_of(self._body, self._engine.model, self._engine.state)

    @property
    def peak_stress(self) -> float:
        """Pa: the largest von Mises stress, in any substep of the last step."""
        stresses = (stress_of(self._body, self._engine.tables, state) for state in self._extremes)
        return max(float(von_mises(stress).max()) for stress in stresses)

    @property
    def peak_strain(self) -> float:
        """The largest principal strain, stretched or squeezed, likewise."""
        strains = (strain_of(self._body, state) for state in self._extremes)
        return max(float(np.abs(np.linalg.eigvalsh(strain)).max()) for strain in strains)

    @property
    def peak_contact_pressure(self) -> float:
        """Pa, likewise."""
        return peak_pressure_of(self._body, self._engine.model, self._engine.state)

    @property
    def _extremes(self) -> list[State]:
        """The present state and, if the last step was split, its most strained one."""
        state, index = self._engine.state, self._engine.model.part_index[self.name]
        strained = state._replace(nodes=state.peak_nodes, velocity=np.zeros_like(state.velocity))
        return [state, strained] if state.peak_strain[index] > 0 else [state]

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
            "von_mises": [von_mises(stress)],
            "strain": [self.strain.reshape(-1, 9)],
            "pressure": [state.pressure[body.elements][body.cluster]],
        }
        mesh = meshio.Mesh(self.vertices, [("tetra", self.tetrahedra)], at_vertices, in_cells)
        with replacing(user_path(path)) as draft:
            mesh.write(draft)
