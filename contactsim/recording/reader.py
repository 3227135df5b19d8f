"""Reads the joint states and wrenches of a recording, even one that was cut short."""

import logging
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader
from zstandard import ZstdError

from contactsim.channels.forms import TYPES
from contactsim.errors import SceneError
from contactsim.sensors.message import JOINTS, WRENCH

_log = logging.getLogger(__name__)


class Series(NamedTuple):
    times: np.ndarray  # (n,), s
    columns: dict[str, np.ndarray]  # by "x", "y" and "z" of the force, or by joint


class Recording(NamedTuple):
    """Each by topic."""

    forces: dict[str, Series]
    positions: dict[str, Series]
    efforts: dict[str, Series]


def read_recording(path: Path) -> Recording:
    """`path` is a rosbag2 folder, or an MCAP file."""
    files = sorted(path.glob("*.mcap")) if path.is_dir() else [path]
    if not (files and files[0].is_file()):
        raise SceneError(f"{path}: no recording is there")
    forces, positions, efforts = (defaultdict[str, list[Any]](list) for _ in range(3))
    for topic, seconds, message in (item for file in files for item in _messages(file)):
        if hasattr(message, "wrench"):
            force = message.wrench.force
            forces[topic].append((seconds, {"x": force.x, "y": force.y, "z": force.z}))
        else:
            for table, values in ((positions, message.position), (efforts, message.effort)):
                table[topic].append((seconds, dict(zip(message.name, values, strict=False))))
    if not (forces or positions):
        raise SceneError(f"{path}: has no joint states or wrenches that can be read")
    return Recording(
        *({k: _series(rows) for k, rows in t.items()} for t in (forces, positions, efforts))
    )


def _messages(file: Path) -> Iterator[tuple[str, float, Any]]:
    try:
        with file.open("rb") as stream:
            for schema, channel, message in NonSeekingReader(stream).iter_messages(
                log_time_order=False
            ):
                if schema and schema.name in (JOINTS.type, WRENCH.type):
                    yield (
                        channel.topic,
                        message.log_time * 1e-9,
                        TYPES.deserialize_cdr(message.data, schema.name),
                    )
    except (McapError, OSError, struct.error, ValueError, ZstdError):
        _log.warning("%s is damaged or cut short, and is read as far as it goes", file)


def _series(rows: list[tuple[float, dict[str, float]]]) -> Series:
    names = dict.fromkeys(name for _, values in rows for name in values)
    columns = {name: np.array([values.get(name, np.nan) for _, values in rows]) for name in names}
    return Series(np.array([seconds for seconds, _ in rows]), columns)
