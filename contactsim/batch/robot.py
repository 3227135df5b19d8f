"""A robot in every world."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from contactsim.batch.arguments import ANY, Which, chosen, spread
from contactsim.batch.poses import poses, velocities
from contactsim.dynamics.tables import MAX_EFFORT
from contactsim.errors import Named
from contactsim.handles.pose import Pose
from contactsim.handles.robot import Robot
from contactsim.numerics.compiler import Array
from contactsim.worlds.worlds import Worlds

Field = Mapping[str, ArrayLike] | ArrayLike | None
_FIELDS = "position", "velocity", "effort", "max_effort"


class BatchRobot:
    """Readings are (worlds, joints), in the order of `joints`."""

    def __init__(self, robot: Robot, worlds: Worlds, timestep: float) -> None:
        self._places, self._worlds, self._timestep = robot.places, worlds, timestep
        self.name, self.links, self.limits = robot.name, robot.links, robot.limits
        self.joints, self.driven_joints = robot.joints, robot.driven_joints
        self._rows = Named("driven joint", {j: robot.places.rows[j] for j in self.driven_joints})

    def command(
        self,
        position: Field = None,
        velocity: Field = None,
        effort: Field = None,
        max_effort: Field = None,
        worlds: Which = None,
    ) -> None:
        """As `Robot.command`. Each is (worlds, driven joints), or a dictionary of (worlds,)."""
        indices, fields = (
            chosen(worlds, self._worlds.count),
            (position, velocity, effort, max_effort),
        )
        given = [
            (column, *rows_and_values)
            for column, field in enumerate(fields)
            for rows_and_values in self._checked(column, field, len(indices))
        ]
        with self._worlds.editing("commands") as commands:
            own = commands[indices]
            own[:, [row for column, rows, _ in given if column != MAX_EFFORT for row in rows]] = (
                np.nan
            )
            for column, rows, values in given:
                own[:, rows, column] = values
            commands[indices] = own

    def _checked(self, column: int, field: Field, count: int) -> Iterator[tuple[list[int], Array]]:
        name, bounds = _FIELDS[column], (0.0, math.inf) if column == MAX_EFFORT else ANY
        if isinstance(field, Mapping):
            for joint, values in field.items():
                yield (
                    [self._rows[joint]],
                    spread(f"{name} of {joint!r}", values, (count,), bounds)[:, None],
                )
        elif field is not None:
            yield [*self._rows.values()], spread(name, field, (count, len(self._rows)), bounds)

    @property
    def position(self) -> Array:
        return self._worlds.read("coordinates")[:, self._places.coordinates]

    @property
    def velocity(self) -> Array:
        return self._flat("velocity")[:, self._places.slots]

    @property
    def effort(self) -> Array:
        return self._flat("joint_impulse")[:, self._places.drives].sum(axis=1) / self._timestep

    def link_pose(self, link: str) -> Pose:
        return poses(self._places.parts[link], self._worlds.read("frames"))

    def link_velocity(self, link: str) -> tuple[Array, Array]:
        return velocities(self._places.parts[link], self._worlds.read("frames"))

    def _flat(self, name: str) -> Array:
        return self._worlds.read(name).reshape(self._worlds.count, -1)
