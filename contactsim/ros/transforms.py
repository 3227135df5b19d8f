"""/tf, for objects, free bases and sensors with frames of their own. It needs tf2_msgs."""

import numpy as np
import pinocchio as pin
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage

from contactsim.channels.names import WORLD, frame_prefix, topic
from contactsim.handles.pose import pose_of as part_pose
from contactsim.ros.link import Link
from contactsim.ros.outputs import DEPTH
from contactsim.runtime.catalogue import pose_of, sensor_frame


class Transforms:
    """Publishes the frames of bases, objects and sensors to `/tf`."""

    period = 0.01

    def __init__(self, link: Link) -> None:
        self._sim = sim = link.loop.sim
        self.publisher = link.node.create_publisher(TFMessage, "/tf", DEPTH)
        robots = sim.engine.model.robots.descriptions
        self._taken = {WORLD} | {
            frame_prefix(robots, r) + k for r in robots for k in robots[r].links
        }
        free = [name for name in robots if sim.scene.robots[name].base == "free"]
        self._bases = {name: frame_prefix(robots, name) + robots[name].root for name in free}
        self._framed = {name: s for name, s in sim.sensors.items() if s.pose is not None}
        self._last: Time | None = None

    def publish(self, stamp: Time) -> None:
        """Once a stamp, since TF warns of repeats."""
        if stamp == self._last:
            return
        objects = {name: topic(name) for name in (*self._sim.bodies, *self._sim.soft_bodies)}
        frames = {k: f"objects/{v}" if v in self._taken else v for k, v in objects.items()}
        message, self._last = TFMessage(), stamp
        poses = {frame: pose_of(self._sim, name) for name, frame in (self._bases | frames).items()}
        for name, sensor in self._framed.items():
            link = part_pose(self._sim.engine.placement(sensor.link))
            pose = pin.XYZQUATToSE3(np.concatenate(link)) * sensor.pose
            poses[sensor_frame(self._sim, name)] = pin.SE3ToXYZQUAT(pose)
        for frame, pose in poses.items():
            each = TransformStamped(child_frame_id=frame)
            each.header.stamp, each.header.frame_id = stamp, WORLD
            place, turn = each.transform.translation, each.transform.rotation
            place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = pose.tolist()
            message.transforms.append(each)
        self.publisher.publish(message)
