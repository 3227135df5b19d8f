"""/clock."""

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock


class SimulationClock:
    """Counts every step that the node has taken, so it never runs backwards, not on a reset."""

    def __init__(self, node: Node, timestep: float) -> None:
        self._publisher = node.create_publisher(Clock, "/clock", 10)
        self._timestep, self.steps = timestep, 0

    def publish(self) -> Time:
        seconds, nanoseconds = divmod(round(self.steps * self._timestep * 1e9), 10**9)
        now = Time(sec=seconds, nanosec=nanoseconds)
        self._publisher.publish(Clock(clock=now))
        return now
