"""Connects the weighing task to a running node, by topics alone."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from contactsim.control.weighing import Command, Readings
from contactsim.numerics.compiler import Array
from contactsim.ros.context import ros_node
from contactsim.ros.outputs import LATCHED, seconds_of


class WeighingClient:
    """The demo's controller, which knows the simulation by its topics alone."""

    def __init__(self, node: Node) -> None:
        self.readings, self.urdf = Readings(), ""
        self._node, self._unheard = node, set[str]()
        self._commands = node.create_publisher(JointState, "arm/joint_commands", 10)
        self._listen(String, "arm/robot_description", self._on_description, LATCHED)
        self._listen(JointState, "arm/joint_states", self._on_arm)
        self._track(JointState, "scale/joint_states", "needle", _needle)
        self._track(WrenchStamped, "wrist/wrench", "wrist_force", _force)
        self._track(WrenchStamped, "contacts/arm/left_finger/wrench", "finger_force", _force)
        self._track(PoseStamped, "objects/tomato/pose", "tomato", _position)
        self._track(PoseStamped, "objects/scale/pose", "scale", _position)
        self._executor = EventsExecutor()
        self._executor.add_node(node)

    @property
    def connected(self) -> bool:
        """Whether it has heard every topic, and the node takes its commands."""
        return not self._unheard and self._commands.get_subscription_count() > 0

    def listen(self, timeout: float) -> None:
        """Take what has arrived, waiting up to `timeout` seconds if nothing has."""
        self._executor.spin_once(timeout)

    def send(self, command: Command) -> None:
        """Publish one step's command."""
        names = [*command.position, *command.effort]
        position = [command.position.get(name, math.nan) for name in names]
        effort = [command.effort.get(name, math.nan) for name in names]
        self._commands.publish(JointState(name=names, position=position, effort=effort))

    def close(self) -> None:
        """Stop listening."""
        self._executor.shutdown()

    def _listen(self, kind: Any, name: str, handle: Callable[[Any], None], qos: Any = 1) -> None:
        def receive(message: Any) -> None:
            self._unheard.discard(name)
            handle(message)

        self._unheard.add(name)
        self._node.create_subscription(kind, name, receive, qos)

    def _track(self, kind: Any, name: str, field: str, read: Callable[[Any], object]) -> None:
        self._listen(kind, name, lambda message: setattr(self.readings, field, read(message)))

    def _on_description(self, message: String) -> None:
        self.urdf = message.data

    def _on_arm(self, message: JointState) -> None:
        self.readings.joints = dict(zip(message.name, message.position, strict=True))
        self.readings.time = seconds_of(message.header.stamp)


@contextlib.contextmanager
def weighing_client(namespace: str) -> Iterator[WeighingClient]:
    """One on a node of its own, for as long as the context lasts."""
    with (
        ros_node("weighing", [], namespace) as node,
        contextlib.closing(WeighingClient(node)) as client,
    ):
        yield client


def _needle(message: JointState) -> float:
    return message.position[message.name.index("needle")]


def _force(message: WrenchStamped) -> Array:
    return np.array([message.wrench.force.x, message.wrench.force.y, message.wrench.force.z])


def _position(message: PoseStamped) -> Array:
    return np.array([message.pose.position.x, message.pose.position.y, message.pose.position.z])
