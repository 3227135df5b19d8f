"""The catalogue's topics and /clock. A topic is filled in and sent only while somebody listens."""

from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from contactsim.channels.catalogue import Catalogue, Channel

DEPTH = 10
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def stamp_at(nanoseconds: int) -> Time:
    seconds, rest = divmod(nanoseconds, 10**9)
    return Time(sec=seconds, nanosec=rest)


def seconds_of(stamp: Any) -> float:
    """Of a Time or a Duration."""
    return stamp.sec + 1e-9 * stamp.nanosec


def fill_joints(message: JointState, numbers: list[float]) -> None:
    n = len(numbers) // 3
    message.position, message.velocity, message.effort = (
        numbers[:n],
        numbers[n : 2 * n],
        numbers[2 * n :],
    )


def _fill_wrench(message: WrenchStamped, numbers: list[float]) -> None:
    force, torque = message.wrench.force, message.wrench.torque
    force.x, force.y, force.z, torque.x, torque.y, torque.z = numbers


def _fill_pose(message: PoseStamped, numbers: list[float]) -> None:
    place, turn = message.pose.position, message.pose.orientation
    place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = numbers


_KINDS: dict[str, tuple[Any, Any]] = {
    "joints": (JointState, fill_joints),
    "wrench": (WrenchStamped, _fill_wrench),
    "pose": (PoseStamped, _fill_pose),
}


class Outputs:
    def __init__(self, node: Node, depth: int = DEPTH) -> None:
        self._node, self._depth = node, depth
        self._clock = node.create_publisher(Clock, "/clock", DEPTH)
        self._catalogue: Catalogue | None = None
        self._topics: dict[Channel, tuple[Any, Any]] = {}  # publisher and message

    def publish(self, stamp: Time, catalogue: Catalogue, repeat: bool) -> None:
        """With `repeat`, even the sensors that have no new sample."""
        if catalogue is not self._catalogue:
            self._take_up(catalogue)
        if self._clock.get_subscription_count():
            self._clock.publish(Clock(clock=stamp))
        for channel, (publisher, message) in self._topics.items():
            if publisher.get_subscription_count() and (repeat or channel not in catalogue.silent):
                _KINDS[channel.kind][1](message, catalogue.read(channel).tolist())
                message.header.stamp = stamp
                publisher.publish(message)

    def _take_up(self, catalogue: Catalogue) -> None:
        old, self._catalogue = self._topics, catalogue
        self._topics = {c: old.pop(c) if c in old else self._open(c) for c in catalogue.channels}
        for publisher, _ in old.values():
            self._node.destroy_publisher(publisher)

    def _open(self, channel: Channel) -> tuple[Any, Any]:
        message = _KINDS[channel.kind][0]()
        message.header.frame_id = channel.frame
        if channel.kind == "joints":
            message.name = list(channel.joints)
        return self._node.create_publisher(type(message), channel.topic, self._depth), message
