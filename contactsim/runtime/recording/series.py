"""The joint states, joint commands, wrenches, poses and inertial readings of any rosbag2."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader

from contactsim.errors import SceneError
from contactsim.runtime.forms import TYPES
from contactsim.runtime.recording.reader import read_messages
from contactsim.runtime.signals import Columns, Series, joint_name, leaf_name, leaves
from contactsim.sensors.imu import Imu
from contactsim.sensors.message import JOINTS, POSE, WRENCH
from contactsim.support import limits
from contactsim.support.files import read_bytes

_PATHS = {kind.type: leaves(kind) for kind in (WRENCH, POSE, Imu.message)}
_TYPES = {JOINTS.type, *_PATHS}


def read_bag(path: Path, types: Container[str] = _TYPES) -> Columns:
    """A message is at its stamp. One without is placed among the others by when it was received.

    Of topics that give one name, as /ft/wrench and /ft/wrench_filtered do, the shortest keeps it.
    The others' signals go by their whole topics, but for joints, which are only repeated there.
    """
    samples, lags = defaultdict[tuple[str, str], list[tuple[int, int, float]]](list), []
    for topic, received, message in _messages(path, types):
        if stamp := 10**9 * message.header.stamp.sec + message.header.stamp.nanosec:
            lags.append(received - stamp)
        for name, value in _numbers(topic, message):
            samples[topic, name].append((stamp, received, value))
    lag, columns = int(np.median(lags or 0)), Columns()
    keepers = {name: topic for topic, name in sorted(samples, key=lambda key: -len(key[0]))}
    for (topic, name), own in samples.items():
        if topic != keepers[name]:
            if name.endswith(JOINTS.fields):
                continue
            name = leaf_name(f"{topic}/all", name)
        columns[name] = Series(*np.array([(1e-9 * (s or r - lag), v) for s, r, v in own]).T)
    return columns


def _messages(path: Path, types: Container[str]) -> Iterator[tuple[str, int, Any]]:
    if _is_plain_mcap(path):
        yield from read_messages(path, types)
        return
    try:
        with AnyReader([path], default_typestore=TYPES) as reader:
            for source, received, data in reader.messages():
                if source.msgtype in types:
                    yield source.topic, received, reader.deserialize(data, source.msgtype)
    except Exception as error:  # the container and the messages each have their own
        raise SceneError(f"it cannot be read as a rosbag2: {error}") from None


def _is_plain_mcap(path: Path) -> bool:
    """Then it is read by our own reader, which bears its being cut short."""
    if os.path.isfile(index := path / "metadata.yaml"):
        return not re.search(rb": *(sqlite3|zstd)\s", read_bytes(index, limits.YAML_BYTES))
    return path.suffix != ".db3"


def _numbers(topic: str, message: Any) -> Iterator[tuple[str, float]]:
    for path in _PATHS.get(message.__msgtype__, ()):
        yield leaf_name(topic, path), attrgetter(path)(message)
    kind = "command." if topic.endswith("commands") else ""
    for field in JOINTS.fields if message.__msgtype__ == JOINTS.type else ():
        if len(values := getattr(message, field)) == len(message.name):
            for joint, value in zip(message.name, values, strict=True):
                yield joint_name(topic, joint, kind + field), value
