"""An admittance controller: it moves the tool down until the wrist feels 5 N, and keeps it there.

contactsim node press
python examples/admittance.py

It is an ordinary ROS node, and imports nothing of the simulator.
"""

import contextlib

import rclpy
from geometry_msgs.msg import TwistStamped, WrenchStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node


class Admittance(Node):
    def __init__(self) -> None:
        super().__init__("admittance")
        self._target = self.declare_parameter("force", 5.0).value  # N
        self._admittance = self.declare_parameter("admittance", 0.002).value  # m/s for each N
        self._twists = self.create_publisher(TwistStamped, "arm/delta_twist_cmds", 1)
        self.create_subscription(WrenchStamped, "wrist/wrench", self._on_wrench, 1)

    def _on_wrench(self, message: WrenchStamped) -> None:
        """The sensor is tared, and its z axis points along the tool."""
        force, twist = -message.wrench.force.z, TwistStamped(header=message.header)
        twist.twist.linear.z = self._admittance * (self._target - force)
        self._twists.publish(twist)
        self.get_logger().info(f"pressing with {force:.2f} N", throttle_duration_sec=1.0)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.init()
        rclpy.spin(Admittance())
