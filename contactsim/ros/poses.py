"""objects/<name>/pose, for bodies, soft bodies and the robots' root links."""

import functools
from collections.abc import Callable

from geometry_msgs.msg import PoseStamped

from contactsim.handles.body import Body
from contactsim.handles.pose import Pose
from contactsim.handles.soft_body import SoftBody
from contactsim.ros.names import WORLD, topic
from contactsim.ros.outputs import Outputs, set_xyz
from contactsim.simulation import Simulation


def add_poses(sim: Simulation, outputs: Outputs) -> None:
    readers: dict[str, Callable[[], Pose]] = {}
    for name, robot in sim.robots.items():
        readers[name] = functools.partial(robot.link_pose, robot.root_link)
    for name, body in (sim.bodies | sim.soft_bodies).items():
        readers[name] = functools.partial(_pose_of, body)
    for name, read in readers.items():
        outputs.add(
            topic("objects", name, "pose"), PoseStamped, WORLD, functools.partial(_fill, read)
        )


def _pose_of(body: Body | SoftBody) -> Pose:
    return Pose(body.position, body.quaternion)


def _fill(read: Callable[[], Pose], message: PoseStamped) -> None:
    position, quaternion = read()
    set_xyz(message.pose.position, position)
    turn = message.pose.orientation
    turn.x, turn.y, turn.z, turn.w = quaternion.tolist()
