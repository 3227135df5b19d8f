"""The ROS side of `contactsim teleop`: it finds a robot, drives it, and listens to what is near."""

import contextlib
import json
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from contactsim.errors import UnknownNameError
from contactsim.ros.outputs import LATCHED

_DISCOVERY = 1.0  # s, for the rest of a node's topics to appear once one has
_WATCHED = {"/wrench": WrenchStamped, "/pose": PoseStamped, "/joint_states": JointState}


class KeyboardClient:
    """The topics that `contactsim teleop` talks through."""

    def __init__(self, node: Node) -> None:
        self._node, self._executor = node, SingleThreadedExecutor()
        self._executor.add_node(node)
        self._descriptions: dict[str, Any] = {}  # by topic; None until it has come
        self._inboxes: dict[str, Any] = {}
        self.latest: dict[str, Any] = {}
        """The last message of each sensor, pose and joint state topic."""

    def connect(self, robot: str | None) -> None:
        """Wait for a simulator. Without a name, take its first robot that is not mounted."""
        settled = np.inf
        while time.monotonic() < settled:
            for name in self._topics("/teleop_description") - self._descriptions.keys():
                self._descriptions[name] = None
                self._node.create_subscription(
                    String, name, lambda m, n=name: self._describe(n, m), LATCHED
                )
            self._executor.spin_once(0.1)
            if any(self._descriptions.values()):
                settled = min(settled, time.monotonic() + _DISCOVERY)
        found = {d["robot"]: d for _, d in sorted(self._descriptions.items()) if d}
        name = robot or min(
            found, key=lambda name: (found[name]["mounted"], not found[name]["tool"])
        )
        if name not in found:
            raise UnknownNameError("robot", name, found)
        self.robot, self.gripper = name, found[name]["gripper"]
        self._twists = self._node.create_publisher(TwistStamped, found[name]["twist_topic"], 10)
        if self.gripper:
            self._grips = self._node.create_publisher(JointState, self.gripper["topic"], 10)
        for suffix, kind in _WATCHED.items():
            for topic in sorted(t for t in self._topics(suffix) if "/contacts/" not in t):
                self._inboxes[topic] = self._node.create_subscription(
                    kind, topic, lambda _: None, 1
                )

    def listen(self) -> None:
        """Take in any messages that have come."""
        for topic, inbox in self._inboxes.items():
            if taken := inbox.handle.take_message(inbox.msg_type, False):
                self.latest[topic] = taken[0]

    def move(self, twist: Sequence[float]) -> None:
        """Send the tool's twist: (6,), m/s and rad/s."""
        message = TwistStamped()
        v, w = message.twist.linear, message.twist.angular
        v.x, v.y, v.z, w.x, w.y, w.z = map(float, twist)
        self._twists.publish(message)

    def grip(self, close: bool) -> None:
        """Close or open the gripper, if there is one."""
        if self.gripper:
            position = float(self.gripper["closed" if close else "open"])
            self._grips.publish(JointState(name=[self.gripper["joint"]], position=[position]))

    def _topics(self, suffix: str) -> set[str]:
        """Those within this node's namespace."""
        prefix = self._node.get_namespace().rstrip("/") + "/"
        names = (name for name, _ in self._node.get_topic_names_and_types())
        return {name for name in names if name.startswith(prefix) and name.endswith(suffix)}

    def _describe(self, topic: str, message: String) -> None:
        with contextlib.suppress(ValueError):
            self._descriptions[topic] = json.loads(message.data)
