"""Starting and stopping ROS."""

import contextlib
from collections.abc import Iterator

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from contactsim.errors import SceneError


@contextlib.contextmanager
def ros_node(name: str, arguments: list[str], namespace: str | None = None) -> Iterator[Node]:
    """Signals are left to the caller."""
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SceneError(f"ROS did not start: {error}") from None
    try:
        node = rclpy.create_node(name, namespace=namespace)
        yield node
        node.destroy_node()
    finally:
        rclpy.try_shutdown()
