"""robot_joint_commands, robot_joint_states and <robot>/control_description, for ros2_control."""

from collections.abc import Mapping

import numpy as np
from sensor_msgs.msg import JointState

from contactsim.errors import Named
from contactsim.ros.control_description import command_interfaces, control_description
from contactsim.ros.joints import JointInterface, decode
from contactsim.ros.link import Link
from contactsim.ros.outputs import DEPTH
from contactsim.runtime.forms import Form
from contactsim.sensors.message import JOINTS


class Hardware:
    """All robots' joints by their plain names. Of two with one name, the first robot's counts."""

    def __init__(self, link: Link, interfaces: Mapping[str, JointInterface]) -> None:
        self._robots, self._interfaces = link.loop.sim.robots, interfaces
        self._owners, self._commandable = Named[str]("joint"), dict[str, tuple[str, ...]]()
        for name, robot in self._robots.items():
            commandable = command_interfaces(link.loop.sim, name)
            for joint in robot.joints:
                if self._owners.setdefault(joint, name) == name:
                    self._commandable[joint] = commandable.get(joint, ())
        self._states = link.node.create_publisher(JointState, "robot_joint_states", DEPTH)
        self._form = Form(JOINTS, "", tuple(self._owners))
        self._own = np.array(
            [self._owners[j] == k for k, r in self._robots.items() for j in r.joints], bool
        )
        link.inputs.add("robot_joint_commands", JointState, self._on_command)
        topics = {
            f"joint_{k}_topic": link.node.resolve_topic_name(f"robot_joint_{k}")
            for k in ("commands", "states")
        }
        for name in self._robots:
            link.announce(
                link.topic(name, "control_description"),
                control_description(link.loop.sim, name, topics),
            )

    def publish(self, clock: bytes) -> None:
        """The joints' states for ros2_control, if it listens."""
        if self._robots and self._states.get_subscription_count():
            states = np.hstack(
                [robot.joint_states().reshape(3, -1) for robot in self._robots.values()]
            )
            self._states.publish(self._form.filled(clock, states[:, self._own].ravel()))

    def _on_command(self, message: JointState) -> None:
        columns = decode(message, self._commandable)
        for robot in dict.fromkeys([self._owners[joint] for joint in message.name]):
            own = [{k: v for k, v in c.items() if self._owners[k] == robot} for c in columns]
            self._interfaces[robot].apply(own)
