"""The catalogue's topics and /clock. A topic is filled in and sent only while somebody listens."""

from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from contactsim.channels.catalogue import Catalogue, Channel
from contactsim.ros.rota import Rota

DEPTH = 10
_LOCKSTEP_DEPTH = 5000  # so that the answers to a burst of commands are not lost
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
    def __init__(self, node: Node, lockstep: bool = False) -> None:
        """In lock-step a new listener is noticed at once, and otherwise within 10 ms."""
        self._node, self._depth = node, _LOCKSTEP_DEPTH if lockstep else DEPTH
        self._rota, self._heard = None if lockstep else Rota(), set[Channel]()
        self._clock = node.create_publisher(Clock, "/clock", DEPTH)
        self._catalogue: Catalogue | None = None
        self._topics: dict[Channel, tuple[Any, Any]] = {}  # publisher and message
        self._sending: list[Channel] = []

    def publish(self, stamp: Time, catalogue: Catalogue, repeat: bool) -> None:
        """With `repeat`, even the sensors that have no new sample."""
        if catalogue is not self._catalogue:
            self._take_up(catalogue)
        if self._clock.get_subscription_count():
            self._clock.publish(Clock(clock=stamp))
        for channel in self._rota.due(catalogue.channels) if self._rota else catalogue.channels:
            if bool(self._topics[channel][0].get_subscription_count()) != (channel in self._heard):
                self._heard ^= {channel}
                self._sending = [each for each in catalogue.channels if each in self._heard]
        for channel in self._sending:
            if repeat or channel not in catalogue.silent:
                publisher, message = self._topics[channel]
                _KINDS[channel.kind][1](message, catalogue.read(channel).tolist())
                message.header.stamp = stamp
                publisher.publish(message)

    def _take_up(self, catalogue: Catalogue) -> None:
        old, self._catalogue = self._topics, catalogue
        self._topics = {c: old.pop(c) if c in old else self._open(c) for c in catalogue.channels}
        for publisher, _ in old.values():
            self._node.destroy_publisher(publisher)
        self._heard -= old.keys()
        self._sending = [channel for channel in catalogue.channels if channel in self._heard]

    def _open(self, channel: Channel) -> tuple[Any, Any]:
        message = _KINDS[channel.kind][0]()
        message.header.frame_id = channel.frame
        if channel.kind == "joints":
            message.name = list(channel.joints)
        return self._node.create_publisher(type(message), channel.topic, self._depth), message
