"""A robot: its joints' commands and readings, and its links' poses."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from contactsim.dynamics.tables import MAX_EFFORT, ROWS_PER_JOINT
from contactsim.engine import Engine
from contactsim.errors import Named, SceneError
from contactsim.handles.pose import Pose, checked_items, origin_of, pose_of, velocity_of
from contactsim.handles.transmission import Fields, Transmission
from contactsim.model.model import Model
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array
from contactsim.scene.schema import LARGEST_COMMAND

ByJoint = Mapping[str, float]


class Limits(NamedTuple):
    """Infinite where there are none."""

    lower: float
    upper: float
    velocity: float
    effort: float


class Places(NamedTuple):
    """Where a robot is in the arrays."""

    parts: Named[Part]  # by link
    rows: Named[int]  # by joint, of `Mechanism.joints` and `State.commands`
    coordinates: Array  # (joints,)
    slots: Array  # (joints,)
    drives: Array  # (2, joints), of the impulses, flat: the drive, and its speed limit


def _places(name: str, model: Model, links: list[str], joints: list[str]) -> Places:
    parts = Named("link", {link: model.parts[f"{name}/{link}"] for link in links})
    index = {key: row for row, key in enumerate(model.robots.joints)}
    rows = Named("joint", {joint: index[f"{name}/{joint}"] for joint in joints})
    table, first = model.mechanism.joints[[*rows.values()]], np.array([*rows.values()], int)
    drives = 3 * ROWS_PER_JOINT * first + [[0], [5]]
    return Places(parts, rows, table["coordinate"], model.mechanism.slot[table["dof"]], drives)


class Robot:
    """Readings are dictionaries over its moving joints, mimic joints included."""

    def __init__(self, name: str, engine: Engine) -> None:
        model, description = engine.model, engine.model.robots.descriptions[name]
        self.name, self._engine = name, engine
        self.urdf = description.text
        """Its URDF, with any xacro expanded."""
        self.root_link = description.root
        self.links = list(description.links)
        self.joints = [key for key, joint in description.joints.items() if joint.kind != "fixed"]
        self.places = _places(name, model, self.links, self.joints)
        self.driven_joints = [j for j in self.joints if model.robots.joints[f"{name}/{j}"].driven]
        """The joints that take commands: those that are neither passive nor mimic joints."""
        self.command_interfaces = {k: v.command for k, v in description.interfaces.items()}
        """What the URDF's <ros2_control> block lets controllers command of each joint."""
        self._driven = frozenset(self.driven_joints)
        table = model.mechanism.joints[[*self.places.rows.values()]]
        columns = table[["lower", "upper", "speed_limit", "effort_limit"]].tolist()
        self.limits = Named("joint", zip(self.joints, map(Limits._make, columns), strict=True))
        options = model.scene.robots[name]
        faulty = options.command_delay or options.command_dropout
        self.transmission = Transmission(name, options, model.scene.timestep) if faulty else None

    def command(
        self,
        position: ByJoint | None = None,
        velocity: ByJoint | None = None,
        effort: ByJoint | None = None,
        max_effort: ByJoint | None = None,
    ) -> None:
        """Replace the command of each joint named. A `max_effort` alone only caps the present one.

        A drive gives stiffness x position error + damping x velocity error + effort, over the
        fields given, within its effort limit. A position alone is damped toward rest.
        If any name or value is wrong, nothing changes.
        """
        fields = self.check(position, velocity, effort, max_effort)
        if self.transmission:
            self.transmission.send(fields, self._engine.steps)
        else:
            self._apply(fields)

    def drive(
        self,
        position: ByJoint | None = None,
        velocity: ByJoint | None = None,
        effort: ByJoint | None = None,
        max_effort: ByJoint | None = None,
    ) -> None:
        """As `command`, but never late or lost: for controllers that are part of the robot."""
        self._apply(self.check(position, velocity, effort, max_effort))

    def check(self, *columns: ByJoint | None) -> Fields:
        """Raise what `command` would, given the same arguments in order."""
        fields = []
        for column, values in enumerate(columns):
            least = 0.0 if column == MAX_EFFORT else -LARGEST_COMMAND
            for joint, value in () if values is None else checked_items(values, "joint"):
                unlimited = column == MAX_EFFORT and value > LARGEST_COMMAND
                fields.append((self.places.rows[joint], column, math.inf if unlimited else value))
                if joint not in self._driven:
                    choices = ", ".join(self.driven_joints) or "none"
                    raise SceneError(f"joint {joint!r} has no drive; those that have: {choices}")
                if not (least <= value <= LARGEST_COMMAND or unlimited):
                    raise SceneError(f"joint {joint!r} cannot be commanded with {value}")
        return fields

    def deliver(self) -> None:
        """Due before each step, if its commands are delayed or dropped."""
        for fields in self.transmission.arrivals(self._engine.steps) if self.transmission else ():
            self._apply(fields)

    def _apply(self, fields: Fields) -> None:
        commands, new = self._engine.state.commands, dict[int, list[float]]()
        for row, column, value in fields:
            if row not in new:
                new[row] = commands[row].tolist() if column == MAX_EFFORT else [math.nan] * 4
            new[row][column] = value
        for row, command in new.items():
            commands[row] = command

    @property
    def position(self) -> dict[str, float]:
        return self._by_joint(self._engine.state.coordinates[self.places.coordinates])

    @property
    def velocity(self) -> dict[str, float]:
        return self._by_joint(self._engine.state.velocity.take(self.places.slots))

    @property
    def effort(self) -> dict[str, float]:
        """What each drive applied in the last step; zero for a joint without one."""
        return self._by_joint(self._efforts())

    def joint_states(self) -> Array:
        """The positions, then the velocities, then the efforts, each in the order of `joints`."""
        state = self._engine.state
        return np.concatenate(
            [
                state.coordinates[self.places.coordinates],
                state.velocity.take(self.places.slots),
                self._efforts(),
            ]
        )

    def _efforts(self) -> Array:
        impulses = self._engine.state.joint_impulse.take(self.places.drives)
        return (impulses[0] + impulses[1]) / self._engine.model.scene.timestep

    def link_pose(self, link: str) -> Pose:
        return pose_of(self.places.parts[link], self._engine.motion.frames)

    def link_velocity(self, link: str) -> tuple[Array, Array]:
        """The velocity of the link's origin, and its angular velocity, in world axes."""
        part, frames = self.places.parts[link], self._engine.motion.frames
        return velocity_of(part, frames), frames["spin"][part.frame].copy()

    def chain(self, link: str) -> list[str]:
        """Its moving joints between the root and a link."""
        model = self._engine.model.robots
        frames = list(model.pinocchio.supports[self.places.parts[link].frame])
        return [j for j in self.joints if model.joints[f"{self.name}/{j}"].frame in frames]

    def jacobian(self, link: str, joints: Sequence[str]) -> Array:
        """(6, joints): the `link_velocity` that each of these joints of its `chain` gives."""
        linear, angular = self._engine.terms.axes[self._dofs_of(joints)].T.reshape(2, 3, -1)
        origin = origin_of(self.places.parts[link], self._engine.motion.frames)
        return np.vstack([linear - pin.skew(origin) @ angular, angular])

    def bias_efforts(self, joints: Sequence[str]) -> Array:
        """What it takes of these joints to carry the robot's weight, and keep its speeds."""
        return self._engine.terms.bias[self._dofs_of(joints)]

    def _dofs_of(self, joints: Sequence[str]) -> Array:
        return self._engine.model.mechanism.joints["dof"][
            [self.places.rows[joint] for joint in joints]
        ]

    def _by_joint(self, values: Array) -> dict[str, float]:
        return Named("joint", zip(self.joints, values.tolist(), strict=True))
