"""Reads a URDF into a `Description`. What is wrong with it is an error that names the place."""

import functools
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
from contactsim.scene.schema import Robot
from contactsim.scene.urdf.documents import read_robot_element
from contactsim.scene.urdf.extensions import ignored_tags, read_gazebo, read_interfaces
from contactsim.scene.urdf.mimics import repair_mimics
from contactsim.scene.urdf.solids import read_solid, read_visuals, share_out_pieces
from contactsim.scene.urdf.xml import attribute, number, origin, vector
from contactsim.support import limits

_JOINT_KINDS = ("fixed", "revolute", "continuous", "prismatic")
_log = logging.getLogger(__name__)


def read_robot(robot: Robot, folder: Path) -> Description:
    """The URDF of a robot of a scene that is in `folder`."""
    packages = {package: folder / path for package, path in robot.packages.items()}
    return read_urdf(find_file(robot.urdf, folder, packages), robot.xacro_args, packages)


def read_urdf(
    path: Path, arguments: Mapping[str, str | bool], packages: Mapping[str, Path]
) -> Description:
    """A URDF or xacro file, with xacro's arguments and where its packages are."""
    with within(path):
        robot = read_robot_element(path, arguments, packages)
        find = functools.partial(find_file, folder=path.parent, packages=packages)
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
        return Description(
            text=ET.tostring(robot, "unicode"),
            root=_root(links, joints),
            links=links,
            joints=joints,
            sensors=read_gazebo(robot, links, joints),
            interfaces=read_interfaces(robot, joints),
            ignored=ignored_tags(robot),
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
    solids = [read_solid(collision, find) for collision in element.findall("collision")]
    inertial = element.find("inertial")
    if inertial is None:
        return Link(name, pin.Inertia.Zero(), solids)
    attribute(inertial.find("mass"), "value", "mass")
    mass = number(inertial.find("mass"), "value")
    rows = ("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz")
    tensor = np.array([[number(inertial.find("inertia"), key, 0) for key in row] for row in rows])
    if mass < 0:
        raise SceneError(f"its mass is negative: {mass}")
    moments, axes = np.linalg.eigh(tensor)
    if moments[0] < -1e-9 * moments[2]:
        _log.warning("link %r: a negative moment of inertia was raised to zero", name)
        tensor = axes @ np.diag(moments.clip(0)) @ axes.T
        tensor = (tensor + tensor.T) / 2  # Pinocchio forgives no rounding in a large one
    return Link(name, origin(inertial).act(pin.Inertia(mass, np.zeros(3), tensor)), solids)


def _joint(name: str, element: ET.Element, links: Mapping[str, Link]) -> Joint:
    kind = attribute(element, "type")
    if kind not in _JOINT_KINDS:
        raise UnknownNameError("joint type", kind, _JOINT_KINDS)
    parent, child = (links[attribute(element.find(e), "link", e)].name for e in ("parent", "child"))
    if kind == "fixed":
        return Joint(name, kind, parent, child, origin(element))
    axis = np.array(vector(element.find("axis"), "xyz", "1 0 0"))
    if not axis.any():
        raise SceneError("its axis is zero")
    axis /= np.abs(axis).max()  # the square of a tiny one is zero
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
        *(name, kind, parent, child, origin(element), axis / np.linalg.norm(axis), lower, upper),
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
