"""<robot>/joint_trajectory."""

import numpy as np
from trajectory_msgs.msg import JointTrajectory

from contactsim.control.controllers import Controllers
from contactsim.control.follower import Motion
from contactsim.control.trajectory import Trajectory
from contactsim.errors import SceneError
from contactsim.ros.link import Link
from contactsim.ros.outputs import seconds_of

_ORDERS = ("positions", "velocities", "accelerations")
_LONGEST_WAIT = 86400.0  # s


def add_trajectory_topic(link: Link, controllers: Controllers) -> None:
    """Let a robot follow the trajectories that are published to it."""

    def on_trajectory(message: JointTrajectory) -> None:
        if message.points:
            controllers.follow(Motion(trajectory=read_trajectory(message, controllers.time)))
        else:
            controllers.follower.stop("an empty trajectory stopped it")

    link.inputs.add(
        link.topic(controllers.robot.name, "joint_trajectory"), JointTrajectory, on_trajectory
    )


def read_trajectory(message: JointTrajectory, now: float) -> Trajectory:
    """Velocities and accelerations count if every point has them."""
    points, count = message.points, len(message.joint_names)
    if not (points and count):
        raise SceneError("it has no points, or no joints")
    for index, point in enumerate(points):
        for order in _ORDERS:
            size = len(getattr(point, order))
            if size != count and (size or order == "positions"):
                raise SceneError(f"it has {count} joints, but point {index} has {size} {order}")
    given = [all(getattr(point, order) for point in points) for order in _ORDERS]
    orders = _ORDERS[: [*given, False].index(False)]
    trajectory = Trajectory(
        message.joint_names,
        seconds_of(message.header.stamp) or now,
        np.array([seconds_of(point.time_from_start) for point in points]),
        np.array([[getattr(point, order) for order in orders] for point in points]),
    )
    if trajectory.end < now:
        raise SceneError("its stamp is stale: it has ended already")
    if trajectory.start > now + _LONGEST_WAIT:
        raise SceneError("its stamp is far in the future: stamp it with simulation time, or zero")
    return trajectory
