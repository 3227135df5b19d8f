"""A rigid or a soft object in every world."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from contactsim.batch.arguments import Which, chosen, spread
from contactsim.batch.poses import origins, poses, velocities
from contactsim.errors import SceneError
from contactsim.handles.pose import checked_items
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.worlds.worlds import Worlds


class BatchBody:
    """The pose and velocity are those of its origin, in world axes."""

    def __init__(self, name: str, model: Model, worlds: Worlds) -> None:
        self.name, self._part, self._model, self._worlds = name, model.parts[name], model, worlds

    @property
    def position(self) -> Array:
        return origins(self._part, self._worlds.read("frames"))

    @property
    def quaternion(self) -> Array:
        return poses(self._part, self._worlds.read("frames")).quaternion

    @property
    def velocity(self) -> Array:
        return velocities(self._part, self._worlds.read("frames"))[0]

    @property
    def angular_velocity(self) -> Array:
        return velocities(self._part, self._worlds.read("frames"))[1]

    def place(
        self,
        position: ArrayLike | None = None,
        quaternion: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
        worlds: Which = None,
    ) -> None:
        """What is not given stays as it is."""
        if self._part.frame == 0:
            raise SceneError(f"body {self.name!r} is fixed")
        if not len(indices := chosen(worlds, self._worlds.count)):
            return

        def new(field: str, value: ArrayLike | None) -> Array:
            old = getattr(self, field)[indices]
            return old if value is None else spread(field, value, old.shape).copy()

        origin, turn = new("position", position), new("quaternion", quaternion)
        linear, spin = new("velocity", velocity), new("angular_velocity", angular_velocity)
        if not np.linalg.norm(turn, axis=1).all():
            raise SceneError("a quaternion cannot be zero")
        rotation, index = (
            Rotation.from_quat(turn),
            self._part.frame - len(self._worlds.read("links")[0]),
        )
        to_centre = rotation.apply(-self._part.offset.translation)
        with self._worlds.editing("poses") as stack:
            stack[indices, index] = np.hstack([origin + to_centre, rotation.as_quat()])
        with self._worlds.editing("velocity") as stack:
            block = self._model.mechanism.bodies["block"][index]
            stack[indices, block], stack[indices, block + 1] = (
                linear + np.cross(spin, to_centre),
                spin,
            )
        self._worlds.locate(indices)


class BatchSoftBody:
    """Its position and velocity are those of its centre of mass."""

    def __init__(self, name: str, model: Model, worlds: Worlds) -> None:
        self.name, self._body, self._worlds = name, model.soft_bodies[name], worlds

    @property
    def vertices(self) -> Array:
        return self._worlds.read("nodes")[:, self._body.blocks].copy()

    @property
    def position(self) -> Array:
        return self._mean("nodes")

    @property
    def velocity(self) -> Array:
        return self._mean("velocity")

    def place(self, vertices: ArrayLike, worlds: Which = None) -> None:
        """Put them there, at rest."""
        indices, blocks = chosen(worlds, self._worlds.count), self._body.blocks
        points = spread("vertices", vertices, (len(indices), *self._body.position.shape))
        for name, value in (("nodes", points), ("velocity", 0.0), ("trend", 0.0)):
            with self._worlds.editing(name) as stack:
                stack[indices, ..., blocks, :] = value
        self._worlds.locate(indices)

    def command(self, pressure: Mapping[str, ArrayLike], worlds: Which = None) -> None:
        """Set the pressure of each region named."""
        indices, body = chosen(worlds, self._worlds.count), self._body
        changes = [
            (body.regions[name], spread(f"pressure of {name!r}", values, indices.shape))
            for name, values in checked_items(pressure, "region")
        ]
        with self._worlds.editing("pressure") as stack:
            for elements, values in changes:
                stack[np.ix_(indices, body.first_element + elements)] = values[:, None]

    def _mean(self, name: str) -> Array:
        shares = self._body.node_mass / self._body.node_mass.sum()
        return (shares[:, None] * self._worlds.read(name)[:, self._body.blocks]).sum(axis=1)
