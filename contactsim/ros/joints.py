"""<robot>/robot_description, <robot>/joint_commands and <robot>/commands."""

import math
from collections.abc import Mapping, Sequence

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from contactsim.errors import SceneError, UnknownNameError
from contactsim.ros.link import Link

FIELDS = ("position", "velocity", "effort")


class JointInterface:
    """Takes one robot's joint commands."""

    def __init__(self, link: Link, name: str) -> None:
        self._link, self._controllers = link, link.loop.controllers[name]
        self._robot = robot = self._controllers.robot
        self._forwarded = link.loop.sim.scene.robots[name].commands
        self.topic = link.topic(name, "joint_commands")
        link.announce(link.topic(name, "robot_description"), robot.urdf)
        link.inputs.add(link.topic(name, "commands"), Float64MultiArray, self._on_array)

    def on_command(self, message: JointState) -> None:
        """Take a JointState as a command."""
        for name in message.name:
            if name not in self._robot.joints:
                raise UnknownNameError("joint", name, self._robot.driven_joints)
            if name not in self._robot.driven_joints:
                self._link.complaints.warn(f"{self.topic}: {name!r} has no drive, and is ignored")
        if self._link.is_stale(message.header):
            self._link.complaints.warn(f"{self.topic}: a command has a stale stamp; it is applied")
        self.apply(decode(message, self._robot.command_interfaces))

    def apply(self, columns: Sequence[Mapping[str, float]]) -> None:
        """Positions, velocities and efforts, of which those of its driven joints count."""
        driven = self._robot.driven_joints
        self._controllers.command(*({k: v for k, v in c.items() if k in driven} for c in columns))

    def _on_array(self, message: Float64MultiArray) -> None:
        joints = self._forwarded.joints or self._robot.driven_joints
        if len(message.data) != len(joints):
            raise SceneError(f"it has {len(message.data)} values, for {', '.join(joints)}")
        values = _given(joints, message.data)
        self.apply([values if field == self._forwarded.mode else {} for field in FIELDS])


def decode(message: JointState, interfaces: Mapping[str, Sequence[str]]) -> list[dict[str, float]]:
    """Positions, velocities and efforts by joint, without NaNs.

    ros2_control leaves a joint out of the arrays of the command interfaces that it does not have.
    """
    names, columns = message.name, []
    if len(set(names)) < len(names):
        raise SceneError("it names a joint twice")
    for field in FIELDS:
        values, owners = getattr(message, field), names
        if len(values) not in (0, len(names)):
            owners = [name for name in names if field in interfaces.get(name, ())]
            if len(owners) != len(values):
                raise SceneError(f"it has {len(names)} names, but {len(values)} values of {field}")
        columns.append(_given(owners, values))
    return columns


def _given(names: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    return {k: v for k, v in zip(names, values, strict=False) if not math.isnan(v)}
