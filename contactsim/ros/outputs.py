"""Topics that are filled in and sent only while somebody listens."""

from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node

from contactsim.errors import SceneError
from contactsim.numerics.compiler import Array

_DEPTH = 10


class Outputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._topics: dict[str, tuple[Any, Any, Callable[[Any], None]]] = {}

    def add(self, name: str, kind: Any, frame: str, fill: Callable[[Any], None]) -> None:
        """`fill` writes the present values into a message of this kind, all but its header."""
        if name in self._topics:
            raise SceneError(f"two things would publish on {name!r}: rename one, or its namespace")
        message = kind()
        message.header.frame_id = frame
        self._topics[name] = self._node.create_publisher(kind, name, _DEPTH), message, fill

    def publish(self, stamp: Time) -> None:
        for publisher, message, fill in self._topics.values():
            if publisher.get_subscription_count():
                fill(message)
                message.header.stamp = stamp
                publisher.publish(message)


def set_xyz(field: Any, vector: Array) -> None:
    field.x, field.y, field.z = vector.tolist()
