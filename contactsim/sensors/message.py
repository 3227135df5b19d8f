"""Which ROS message carries a row of numbers, and where in it."""

from typing import NamedTuple


class Message(NamedTuple):
    """It must begin with a header. What is not named here is zero."""

    type: str  # one of ROS's common types, as "sensor_msgs/msg/Imu"
    fields: tuple[str, ...]  # that the numbers fill, in turn: each a float64, or made of them
    constants: tuple[tuple[str, tuple[float, ...]], ...] = ()  # arrays that never change


JOINTS = Message("sensor_msgs/msg/JointState", ("position", "velocity", "effort"))
WRENCH = Message("geometry_msgs/msg/WrenchStamped", ("wrench",))
POSE = Message("geometry_msgs/msg/PoseStamped", ("pose",))
