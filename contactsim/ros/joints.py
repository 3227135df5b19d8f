"""<robot>/robot_description, <robot>/joint_states and <robot>/joint_commands."""

import math

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from contactsim.errors import SceneError, UnknownNameError
from contactsim.handles.robot import Robot
from contactsim.ros.complaints import Complaints
from contactsim.ros.names import topic
from contactsim.ros.outputs import Outputs

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ANY_PUBLISHER = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_FIELDS = ("position", "velocity", "effort")


class JointInterface:
    def __init__(
        self, node: Node, robot: Robot, namespace: str, outputs: Outputs, complaints: Complaints
    ) -> None:
        self._robot, self._complaints = robot, complaints
        self._topic = topic(namespace, "joint_commands")
        outputs.add(topic(namespace, "joint_states"), JointState, "", self._fill)
        description = node.create_publisher(String, topic(namespace, "robot_description"), LATCHED)
        description.publish(String(data=robot.urdf))
        self._inbox = node.create_subscription(
            JointState, self._topic, self._on_command, _ANY_PUBLISHER
        )

    def take_commands(self) -> None:
        """Apply all that have arrived. Asking an executor for them would cost a tenth of a step."""
        for _ in range(_ANY_PUBLISHER.depth):
            taken = self._inbox.handle.take_message(JointState, False)
            if taken is None:
                return
            self._on_command(taken[0])

    def _fill(self, message: JointState) -> None:
        message.name = self._robot.joints
        for field in _FIELDS:
            setattr(message, field, list(getattr(self._robot, field).values()))

    def _on_command(self, message: JointState) -> None:
        try:
            self._robot.command(*self._decode(message))
        except SceneError as error:
            self._complaints.warn(f"{self._topic}: dropped a command: {error}")

    def _decode(self, message: JointState) -> list[dict[str, float]]:
        """Positions, velocities and efforts by joint, without NaNs and undriven joints."""
        names, robot = message.name, self._robot
        for name in names:
            if name not in robot.joints:
                raise UnknownNameError("joint", name, robot.driven_joints)
            if name not in robot.driven_joints:
                self._complaints.warn(f"{self._topic}: {name!r} has no drive, and is ignored")
        if len(set(names)) < len(names):
            raise SceneError("it names a joint twice")
        commands = []
        for field in _FIELDS:
            values = getattr(message, field)
            if len(values) not in (0, len(names)):
                raise SceneError(f"it has {len(names)} names, but {len(values)} values of {field}")
            pairs = zip(names, values, strict=False)
            commands.append(
                {k: v for k, v in pairs if k in robot.driven_joints and not math.isnan(v)}
            )
        return commands
