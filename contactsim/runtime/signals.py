"""Names each number that is published, as in wrist.force.z or arm/elbow.position."""

from collections.abc import Iterator
from typing import NamedTuple

from rosbags.interfaces import Nodetype

from contactsim.numerics.compiler import Array
from contactsim.runtime.catalogue import Catalogue, Channel
from contactsim.runtime.forms import TYPES
from contactsim.sensors.message import JOINTS, Message


class Series(NamedTuple):
    """One signal's samples."""

    times: Array  # (n,), s
    values: Array  # (n,), in SI units


Columns = dict[str, Series]


def owner_of(topic: str) -> str:
    """What a topic tells of: cube, for /objects/cube/pose."""
    return topic.strip("/").rpartition("/")[0].removeprefix("objects/")


def leaves(kind: Message) -> list[str]:
    """The path to each of a message's numbers, as "wrench.force.x"."""

    def under(path: str, message: str, fields: tuple[str, ...] = ()) -> Iterator[str]:
        kinds = dict(TYPES.fielddefs[message][1])
        for field in fields or kinds:
            node, detail = kinds[field]
            if node == Nodetype.NAME:
                yield from under(f"{path}{field}.", str(detail))
            else:
                yield path + field

    return list(under("", kind.type, kind.fields))


def leaf_name(topic: str, path: str) -> str:
    """That of one of the `leaves`."""
    return ".".join([owner_of(topic), *path.split(".")[-2:]])


def joint_name(topic: str, joint: str, field: str) -> str:
    """That of a number in a JointState."""
    return f"{owner_of(topic)}/{joint}.{field}".lstrip("/")


def signals_of(catalogue: Catalogue) -> dict[str, tuple[Channel, int]]:
    """Each signal's channel, and its place among that one's numbers."""
    found: dict[str, tuple[Channel, int]] = {}
    for channel in (channel for channel in catalogue.channels if channel.recorded):
        topic, joints = channel.topic, channel.joints
        if channel.kind == JOINTS:
            names = [joint_name(topic, joint, field) for field in JOINTS.fields for joint in joints]
        else:
            names = [leaf_name(topic, path) for path in leaves(channel.kind)]
        found |= {name: (channel, k) for k, name in enumerate(names)}
    return found


def quantity_of(name: str) -> str:
    """The vector that a signal is a component of, or else the signal itself."""
    return name[:-2] if name[-2:] in (".x", ".y", ".z", ".w") else name
