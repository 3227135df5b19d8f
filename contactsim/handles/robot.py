"""A robot: its joints' commands and readings, and its links' poses."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from contactsim.constraints.joints import drive_places
from contactsim.dynamics.tables import MAX_EFFORT
from contactsim.engine.view import WorldView
from contactsim.errors import Named, SceneError
from contactsim.handles.pose import Pose, checked_items, checked_vector, pose_of, velocities_of
from contactsim.handles.robot_model import RobotModel
from contactsim.handles.transmission import Fields, Transmission
from contactsim.model.model import Model
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array
from contactsim.scene.schema import LARGEST_COMMAND
from contactsim.support.journal import journaled

ByJoint = Mapping[str, float]
_NO_COMMAND = np.full(4, np.nan).data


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
    drives = drive_places(first)
    return Places(parts, rows, table["coordinate"], model.mechanism.slot[table["dof"]], drives)


class Robot:
    """Readings are dictionaries over its moving joints, mimic joints included."""

    def __init__(self, name: str, engine: WorldView) -> None:
        model, description = engine.model, engine.model.robots.descriptions[name]
        self.name, self._engine = name, engine
        self.urdf = description.text
        """Its URDF, with any xacro expanded."""
        self._model = RobotModel(name, engine)
        self.root_link = description.root
        """The name of the link that all the others hang from."""
        self.links = list(description.links)
        """Their names."""
        self.joints = [key for key, joint in description.joints.items() if joint.kind != "fixed"]
        """The names of those that move."""
        self.continuous_joints = [
            j for j in self.joints if description.joints[j].kind == "continuous"
        ]
        """The joints that turn without limits."""
        self.places = _places(name, model, self.links, self.joints)
        self.driven_joints = [j for j in self.joints if model.robots.joints[f"{name}/{j}"].driven]
        """The joints that take commands: those that are neither passive nor mimic joints."""
        self.command_interfaces = {k: v.command for k, v in description.interfaces.items()}
        """What the URDF's <ros2_control> block lets controllers command of each joint."""
        self._driven = {joint: self.places.rows[joint] for joint in self.driven_joints}
        table = model.mechanism.joints[[*self.places.rows.values()]]
        columns = table[["lower", "upper", "speed_limit", "effort_limit"]].tolist()
        self.limits = Named("joint", zip(self.joints, map(Limits._make, columns), strict=True))
        """By joint: its `lower` and `upper` positions, and its most `velocity` and `effort`."""
        options = model.scene.robots[name]
        faulty = options.command_delay or options.command_dropout
        self.transmission = Transmission(name, options, model.scene.timestep) if faulty else None

    @journaled("robots")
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
        self.send(self.check(position, velocity, effort, max_effort))

    def send(self, fields: Fields) -> None:
        """Give a command that `check` has passed."""
        if self.transmission:
            self.transmission.send(fields, self._engine.steps)
        else:
            self._apply(fields)

    @journaled("robots")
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
        fields, rows = [], self._driven
        for column, values in enumerate(columns):
            if values is not None:
                least = 0.0 if column == MAX_EFFORT else -LARGEST_COMMAND
                for joint, value in checked_items(values, "joint"):
                    if joint not in rows or not least <= value <= LARGEST_COMMAND:
                        value = self._unlimited(joint, column, value)
                    fields.append((rows[joint], column, value))
        return fields

    def _unlimited(self, joint: str, column: int, value: float) -> float:
        """An effort limit may be past all bounds. Anything else that is out of them is an error."""
        if self.places.rows[joint] not in self._driven.values():
            choices = ", ".join(self.driven_joints) or "none"
            raise SceneError(f"joint {joint!r} has no drive; those that have: {choices}")
        if not (column == MAX_EFFORT and value > LARGEST_COMMAND):
            raise SceneError(f"joint {joint!r} cannot be commanded with {value}")
        return math.inf

    @journaled("robots")
    def drop_commands(self) -> None:
        """Lose all that are still on their way."""
        if self.transmission:
            self.transmission.clear()

    def deliver(self) -> None:
        """Due before each step, if its commands are delayed or dropped."""
        for fields in self.transmission.arrivals(self._engine.steps) if self.transmission else ():
            self._apply(fields)

    def _apply(self, fields: Fields) -> None:
        """Through a memoryview, whose items are set several times as fast as an array's."""
        cells: Any = self._engine.edit("state.commands").ravel().data
        for row, column, _ in fields:
            if column != MAX_EFFORT:
                cells[4 * row : 4 * row + 4] = _NO_COMMAND
        for row, column, value in fields:
            cells[4 * row + column] = value

    @property
    def position(self) -> dict[str, float]:
        """rad or m, by joint."""
        return self._by_joint(self._engine.read("state.coordinates")[self.places.coordinates])

    @property
    def velocity(self) -> dict[str, float]:
        """rad/s or m/s, by joint."""
        return self._by_joint(self._engine.read("state.velocity").take(self.places.slots))

    @property
    def effort(self) -> dict[str, float]:
        """N m or N: what each drive applied in the last step; zero for a joint without one."""
        return self._by_joint(self._efforts())

    def joint_states(self) -> Array:
        """(3 x joints,): positions, velocities and efforts, each in the order of `joints`."""
        read, places = self._engine.read, self.places
        motion = (
            read("state.coordinates")[places.coordinates],
            read("state.velocity").take(places.slots),
        )
        return np.concatenate([*motion, self._efforts()])

    def _efforts(self) -> Array:
        impulses = self._engine.read("state.joint_impulse").take(self.places.drives)
        return (impulses[0] + impulses[1]) / self._engine.model.scene.timestep

    def link_pose(self, link: str) -> Pose:
        """Of the link's origin, in world axes."""
        return pose_of(self._engine.placement(self.places.parts[link].name))

    def link_velocity(self, link: str) -> tuple[Array, Array]:
        """(3,) each, in world axes: the velocity of its origin, in m/s, and its own, in rad/s."""
        return velocities_of(self._engine.placement(self.places.parts[link].name))

    def chain(self, link: str) -> list[str]:
        """Its moving joints between the root and a link."""
        model = self._engine.model.robots
        frames = list(model.pinocchio.supports[self.places.parts[link].frame])
        return [j for j in self.joints if model.joints[f"{self.name}/{j}"].frame in frames]

    def jacobian(self, link: str, joints: Sequence[str]) -> Array:
        """(6, joints): the `link_velocity` that each of these joints of its `chain` gives."""
        linear, angular = self._engine.read("terms.axes")[self._dofs_of(joints)].T.reshape(2, 3, -1)
        origin = self.link_pose(link).position
        return np.vstack([linear - pin.skew(origin) @ angular, angular])

    def bias_efforts(self, joints: Sequence[str]) -> Array:
        """(joints,), N m or N: what it takes to carry the robot's weight, and keep its speeds."""
        return self._engine.read("terms.bias")[self._dofs_of(joints)]

    def mass_matrix(self) -> Array:
        """(joints, joints), in kg or kg m², with its rotors and the robots that it carries."""
        return self._model.mass_matrix(self._dofs_of(self.joints))

    def gravity_effort(self) -> Array:
        """(joints,), N m or N: what holds their weight. That of soft bodies is not in it."""
        return self._model.gravity_effort(self._dofs_of(self.joints))

    def inverse_kinematics(
        self, link: str, position: ArrayLike, quaternion: ArrayLike | None = None
    ) -> dict[str, float]:
        """Positions of the driven joints that put a link there, in world axes, for `command`.

        They are near the present ones, if any such are. A pose out of reach is a `SceneError`.
        """
        part, stated = self.places.parts[link], self._engine.model.robots.descriptions[self.name]
        moving = {m.leader if (m := stated.joints[j].mimic) else j for j in self.chain(link)}
        joints, turn = [j for j in self.driven_joints if j in moving], None
        if quaternion is not None:
            if not (numbers := checked_vector(quaternion, 4)).any():
                raise SceneError("a quaternion cannot be zero")
            turn = pin.Quaternion(numbers).normalized().matrix()
        rows = [self.places.rows[joint] for joint in joints]
        found = self._model.reach(part, rows, checked_vector(position, 3), turn)
        return dict(zip(joints, found.tolist(), strict=True))

    @property
    def pinocchio_model(self) -> pin.Model:
        """A new one of this robot, in world axes, with a frame named for each link.

        Each joint has one coordinate, mimic joints too. Other robots are locked where they are now.
        """
        return self._model.alone()

    def _dofs_of(self, joints: Sequence[str]) -> Array:
        return self._engine.model.mechanism.joints["dof"][
            [self.places.rows[joint] for joint in joints]
        ]

    def _by_joint(self, values: Array) -> dict[str, float]:
        return Named("joint", zip(self.joints, values.tolist(), strict=True))
