"""ROS messages as bytes, made without ROS."""

import struct
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)
KINDS = {
    "joints": "sensor_msgs/msg/JointState",
    "wrench": "geometry_msgs/msg/WrenchStamped",
    "pose": "geometry_msgs/msg/PoseStamped",
}
_CDR = b"\x00\x01\x00\x00"  # little-endian. A stamp, as two 32-bit numbers, comes next.
_MARK = np.pi  # stands for the numbers, while their places are found


def clock_message(nanoseconds: int) -> bytes:
    """It is also how a stamped message begins."""
    return _CDR + struct.pack("<iI", *divmod(nanoseconds, 10**9))


def text_message(text: str) -> bytes:
    return bytes(TYPES.serialize_cdr(_make("std_msgs/msg/String", text), "std_msgs/msg/String"))


class Form:
    """A channel's message, serialised once. Only its stamp and its numbers change."""

    def __init__(self, kind: str, frame: str, joints: tuple[str, ...]) -> None:
        header = _make("std_msgs/msg/Header", _make("builtin_interfaces/msg/Time", 0, 0), frame)
        vector = _make("geometry_msgs/msg/Vector3", *[_MARK] * 3)
        turn = _make("geometry_msgs/msg/Quaternion", *[_MARK] * 4)
        body = {
            "joints": [list(joints), *np.full((3, len(joints)), _MARK)],
            "wrench": [_make("geometry_msgs/msg/Wrench", vector, vector)],
            "pose": [_make("geometry_msgs/msg/Pose", vector, turn)],
        }
        message = _make(KINDS[kind], header, *body[kind])
        self._data = bytearray(TYPES.serialize_cdr(message, KINDS[kind]))
        self._numbers = np.frombuffer(self._data, "<f8", (len(self._data) - 4) // 8, 4)
        self._places = np.flatnonzero(self._numbers == _MARK)
        self.size = len(self._places)

    def filled(self, clock: bytes, numbers: np.ndarray) -> bytes:
        self._data[: len(clock)], self._numbers[self._places] = clock, numbers
        return bytes(self._data)


def _make(kind: str, *fields: Any) -> Any:
    return TYPES.types[kind](*fields)
