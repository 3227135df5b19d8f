"""Checks that a URDF's mimic joints can follow their leaders, and mends the usual slips."""

import logging
import math
from collections.abc import Mapping
from dataclasses import replace

from contactsim.errors import Named, SceneError, UnknownNameError, within
from contactsim.scene.description import Joint, Mimic

_log = logging.getLogger(__name__)


def repair_mimics(joints: Named[Joint]) -> Named[Joint]:
    """Afterwards, each mimic joint names a moving joint that mimics no other."""
    moving = {name: joint for name, joint in joints.items() if joint.kind != "fixed"}
    mimics: dict[str, Mimic] = {}
    for name, joint in moving.items():
        if joint.mimic:
            with within(f"joint {name!r}: mimic"):
                mimics[name] = replace(
                    joint.mimic, leader=_leader(name, joint.mimic.leader, moving)
                )
    repaired = Named("joint", joints)
    for name in mimics:
        mimic = _to_first_leader(name, mimics)
        repaired[name] = _within_reach(replace(joints[name], mimic=mimic), joints[mimic.leader])
    return repaired


def _leader(follower: str, written: str, moving: Mapping[str, Joint]) -> str:
    """Macros that give joints a prefix, such as "left_", often forget it in <mimic>."""
    if written in moving:
        return written
    meant = {follower[:end] + written for end in range(len(follower))} & moving.keys() - {follower}
    if len(meant) != 1:
        raise UnknownNameError("moving joint", written, moving)
    _log.warning("joint %r: there is no %r to mimic, so it mimics %r", follower, written, *meant)
    return meant.pop()


def _to_first_leader(name: str, mimics: Mapping[str, Mimic]) -> Mimic:
    whole = Mimic(name, 1.0, 0.0)
    for _ in mimics:
        step = mimics[whole.leader]
        offset = whole.offset + whole.multiplier * step.offset
        whole = Mimic(step.leader, whole.multiplier * step.multiplier, offset)
        if whole.leader not in mimics:
            return whole
    raise SceneError(f"joint {name!r}: mimic: the joints follow each other in a circle")


def _within_reach(follower: Joint, leader: Joint) -> Joint:
    """A follower loses limits that would let its leader go nowhere, as with a wrong sign."""
    low, high = leader_range(follower)
    if min(high, leader.upper) > max(low, leader.lower) or leader.lower == leader.upper:
        return follower
    _log.warning("joint %r: its limits would lock %r, and are dropped", follower.name, leader.name)
    return replace(follower, lower=-math.inf, upper=math.inf)


def leader_range(joint: Joint) -> tuple[float, float]:
    """The positions of its leader that keep a joint within its own limits."""
    if joint.mimic is None or joint.mimic.multiplier == 0:
        return -math.inf, math.inf
    ends = [
        (end - joint.mimic.offset) / joint.mimic.multiplier for end in (joint.lower, joint.upper)
    ]
    return min(ends), max(ends)
