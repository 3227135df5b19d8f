"""What other tools add to a URDF: the parts that are read, and a list of those that are not."""

import logging
import math
import xml.etree.ElementTree as ET
from collections.abc import Mapping

from contactsim.errors import UnknownNameError, within
from contactsim.scene.description import ForceTorque, Interfaces, Joint, Link, placement
from contactsim.scene.urdf.xml import attribute, numbers

_READ = {
    "link": {"inertial", "collision", "visual"},
    "joint": {"parent", "child", "origin", "axis", "limit", "dynamics", "mimic"},
    "gazebo": {"mu1", "sensor force_torque"},
    "ros2_control": {"joint"},
    "material": {"color", "texture"},
}
_log = logging.getLogger(__name__)


def read_gazebo(
    robot: ET.Element, links: Mapping[str, Link], joints: Mapping[str, Joint]
) -> dict[str, ForceTorque]:
    """Give links their friction, and return the force-torque sensors."""
    sensors = {}
    for gazebo in robot.findall("gazebo[@reference]"):
        reference = gazebo.attrib["reference"]
        with within(f"<gazebo> of {reference!r}"):
            if reference in links and (mu := gazebo.find("mu1")) is not None:
                (friction,) = numbers(mu.get("value") or mu.text or "", 1, "mu1", math.inf)
                links[reference].friction = max(friction, 0.0)
            for sensor in gazebo.findall("sensor[@type='force_torque']"):
                sensors[attribute(sensor, "name")] = _force_torque(sensor, joints[reference].name)
    return sensors


def _force_torque(sensor: ET.Element, joint: str) -> ForceTorque:
    def option(tag: str, *choices: str) -> str:
        value = sensor.findtext(f"force_torque/{tag}", choices[0]).strip()
        if value not in choices:
            raise UnknownNameError(tag, value, choices)
        return value

    pose = numbers(sensor.findtext("pose") or "0 0 0 0 0 0", 6, "pose")
    frame = option("frame", "child", "parent", "sensor")
    direction = option("measure_direction", "child_to_parent", "parent_to_child")
    return ForceTorque(joint, frame, direction, placement(pose[:3], pose[3:]))


def read_interfaces(robot: ET.Element, joints: Mapping[str, Joint]) -> dict[str, Interfaces]:
    """What the <ros2_control> blocks state of each joint."""
    interfaces = {}
    for joint in robot.findall("ros2_control/joint"):
        if (name := attribute(joint, "name")) not in joints:
            _log.warning("<ros2_control> names %r, which is not a joint", name)
            continue
        command, state = (
            tuple(attribute(interface, "name") for interface in joint.findall(tag))
            for tag in ("command_interface", "state_interface")
        )
        text = joint.findtext("state_interface[@name='position']/param[@name='initial_value']", "0")
        (initial,) = numbers(text, 1, f"the initial_value of joint {name!r}")
        interfaces[name] = Interfaces(command, state, initial)
    return interfaces


def ignored_tags(robot: ET.Element) -> list[str]:
    """The names of those that are not read."""
    ignored = {element.tag for element in robot if element.tag not in _READ}
    for parent, known in _READ.items():
        for child in robot.findall(f"{parent}/*"):
            tag = f"sensor {child.get('type', '')}".strip() if child.tag == "sensor" else child.tag
            if tag not in known:
                ignored.add(f"{parent}/{tag}")
    return sorted(ignored)
