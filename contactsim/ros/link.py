"""What each of the node's interfaces is given."""

import importlib.util
from typing import Any, NamedTuple

from rclpy.node import Node
from std_msgs.msg import String

from contactsim.channels.names import robot_namespace, topic
from contactsim.ros.complaints import Complaints
from contactsim.ros.inputs import Inputs
from contactsim.ros.outputs import LATCHED, seconds_of
from contactsim.runtime.loop import Loop

STALE = 0.5  # s


class Link(NamedTuple):
    """What each of the node's interfaces is given."""

    node: Node
    loop: Loop
    inputs: Inputs
    complaints: Complaints

    def topic(self, robot: str, name: str) -> str:
        """The name of one in a robot's namespace."""
        return topic(robot_namespace(self.loop.sim.scene, robot), name)

    def announce(self, name: str, text: str) -> None:
        """Publish a text once, for all who subscribe later too."""
        self.node.create_publisher(String, name, LATCHED).publish(String(data=text))

    def is_stale(self, header: Any) -> bool:
        """A stamp of zero means now."""
        return 0 < seconds_of(header.stamp) < 1e-9 * self.loop.nanoseconds - STALE

    def has(self, package: str, needed_for: str) -> bool:
        """Whether a package of messages is installed. If not, the log says what is off."""
        found = importlib.util.find_spec(package) is not None
        if not found:
            self.node.get_logger().info(f"without {package}, there is no {needed_for}")
        return found
