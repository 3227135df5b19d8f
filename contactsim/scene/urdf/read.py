"""Reads a URDF into a `Description`. What is wrong with it is an error that names the place."""

import logging
import math
import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pinocchio as pin

from contactsim.errors import Named, SceneError, UnknownNameError, within
from contactsim.scene.assets import find_file
from contactsim.scene.description import (
    Description,
    Joint,
    Link,
    Mimic,
)
from contactsim.scene.urdf.documents import read_robot_element
from contactsim.scene.urdf.extensions import (
    friction_of,
    read_gazebo,
    read_interfaces,
    read_sensor_interfaces,
)
from contactsim.scene.urdf.link_sensors import read_link_sensors
from contactsim.scene.urdf.mimics import repair_mimics
from contactsim.scene.urdf.rewriting import replace_quaternions, split_joints
from contactsim.scene.urdf.solids import read_collisions, read_visuals, share_out_pieces
from contactsim.scene.urdf.unread import ignored_tags
from contactsim.scene.urdf.xml import attribute, number, origin, unit_axis
from contactsim.support import limits

_JOINT_KINDS = ("fixed", "revolute", "continuous", "prismatic")
_log = logging.getLogger(__name__)


def read_urdf(
    path: Path, arguments: Mapping[str, str | bool], packages: Mapping[str, Path]
) -> Description:
    """A URDF or xacro file, with xacro's arguments and where its packages are."""
    with within(path):
        robot = read_robot_element(path, arguments, packages)
    return describe(robot, path, packages)


def describe(robot: ET.Element, path: Path, packages: Mapping[str, Path]) -> Description:
    """The <robot> of that file."""
    files: dict[str, Path] = {}

    def find(name: str) -> Path:
        return files.setdefault(name, find_file(name, path.parent, packages))

    with within(path):
        ignored = ignored_tags(robot, path.name)
        replace_quaternions(robot)
        implied = split_joints(robot)
        links, joints = Named[Link]("link"), Named[Joint]("joint")
        for name, element in _named(robot, "link"):
            with within(f"link {name!r}"):
                links[name] = _link(name, element, find)
        for name, element in _named(robot, "joint"):
            with within(f"joint {name!r}"):
                joints[name] = _joint(name, element, links)
        share_out_pieces(links.values())
        read_visuals(robot, links, find)
        joints = repair_mimics(joints)
        sensors = read_gazebo(robot, links, joints)
        return Description(
            text=ET.tostring(robot, "unicode"),
            root=_root(links, joints),
            links=links,
            joints=joints,
            sensors=sensors,
            interfaces=read_interfaces(robot, joints),
            ignored=ignored,
            implied=implied,
            link_sensors=read_link_sensors(robot, links, sensors),
            files=files,
            sensor_interfaces=read_sensor_interfaces(robot),
        )


def _named(robot: ET.Element, tag: str) -> Iterator[tuple[str, ET.Element]]:
    seen = set()
    for element in robot.findall(tag):
        if (name := attribute(element, "name")) in seen:
            raise SceneError(f"two {tag}s are named {name!r}")
        seen.add(name)
        limits.LINKS.check(len(seen))
        yield name, element


def _link(name: str, element: ET.Element, find: Callable[[str], Path]) -> Link:
    solids, inertial = read_collisions(element, find), element.find("inertial")
    link = Link(name, pin.Inertia.Zero(), solids, friction_of(element))
    if inertial is None:
        return link
    if inertial.find("mass") is None:
        _log.warning("link %r: its <inertial> has no <mass>, so it has none", name)
        return link
    attribute(inertial.find("mass"), "value", "mass")
    mass = number(inertial.find("mass"), "value")
    rows = ("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz")
    tensor = np.array([[number(inertial.find("inertia"), key, 0) for key in row] for row in rows])
    if mass < 0:
        raise SceneError(f"its mass is negative: {mass}")
    moments, axes = np.linalg.eigh(tensor)
    if moments[0] < -1e-9 * moments[2]:
        _log.warning("link %r: a negative moment of inertia was raised to zero", name)
    if moments[0] < 0:  # Pinocchio forgives no rounding in a large one
        tensor = axes @ np.diag(moments.clip(max(1e-14 * moments[2], 0))) @ axes.T
        tensor = (tensor + tensor.T) / 2
    link.inertia = origin(inertial).act(pin.Inertia(mass, np.zeros(3), tensor))
    return link


def _joint(name: str, element: ET.Element, links: Mapping[str, Link]) -> Joint:
    kind = attribute(element, "type")
    if kind not in _JOINT_KINDS:
        raise UnknownNameError("joint type", kind, (*_JOINT_KINDS, "planar", "floating"))
    parent, child = (links[attribute(element.find(e), "link", e)].name for e in ("parent", "child"))
    if kind == "fixed":
        return Joint(name, kind, parent, child, origin(element))
    limit, dynamics, mimic = (element.find(tag) for tag in ("limit", "dynamics", "mimic"))
    lower, upper = -math.inf, math.inf
    if kind != "continuous":
        if limit is None:
            raise SceneError(f"a {kind} joint needs a <limit>")
        lower, upper = number(limit, "lower", 0), number(limit, "upper", 0)
    if lower > upper:
        _log.warning("joint %r: its limits were the wrong way round", name)
        lower, upper = upper, lower
    damping, friction = number(dynamics, "damping", 0), number(dynamics, "friction", 0)
    if min(damping, friction) < 0:
        raise SceneError("its damping or friction is negative")
    effort, speed = number(limit, "effort", 0), number(limit, "velocity", 0)
    if limit is not None and min(effort, speed) <= 0:
        unset = " and ".join(k for k, v in (("effort", effort), ("velocity", speed)) if v <= 0)
        _log.info("joint %r: a limit of zero on its %s is taken as no limit", name, unset)
    return Joint(
        *(name, kind, parent, child, origin(element), unit_axis(element), lower, upper),
        effort=effort if effort > 0 else math.inf,  # exporters write 0 for "not given"
        speed=speed if speed > 0 else math.inf,
        damping=damping,
        friction=friction,
        mimic=None if mimic is None else _mimic(mimic),
    )


def _mimic(element: ET.Element) -> Mimic:
    multiplier, offset = number(element, "multiplier", 1), number(element, "offset", 0)
    return Mimic(attribute(element, "joint"), multiplier, offset)


def _root(links: Mapping[str, Link], joints: Mapping[str, Joint]) -> str:
    """The root link, after checking that the links form one tree."""
    parents: dict[str, str] = {}
    for joint in joints.values():
        if joint.child in parents:
            raise SceneError(f"link {joint.child!r} has two parents")
        parents[joint.child] = joint.parent
    roots = [name for name in links if name not in parents]
    if len(roots) != 1:
        raise SceneError(f"exactly one link must have no parent, not: {', '.join(roots) or 'none'}")
    for name in links:
        ancestor = name
        for _ in links:
            ancestor = parents.get(ancestor, ancestor)
        if ancestor != roots[0]:
            raise SceneError(f"link {name!r} is in a loop of joints")
    return roots[0]
