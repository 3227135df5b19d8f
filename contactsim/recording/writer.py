"""The process that turns a recorder's rows of numbers into ROS messages, and writes them."""

import signal
import struct
import sys
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from contactsim.errors import SceneError
from contactsim.recording.bag import TYPES, Bag
from contactsim.side_process import messages, parent_connection

KINDS = {
    "joints": "sensor_msgs/msg/JointState",
    "wrench": "geometry_msgs/msg/WrenchStamped",
    "pose": "geometry_msgs/msg/PoseStamped",
}
_FLUSH = 0.5  # s of wall time
_CDR = b"\x00\x01\x00\x00"  # little-endian. A stamp, as two 32-bit numbers, comes next.


def _make(kind: str, *fields: Any) -> Any:
    return TYPES.types[kind](*fields)


class _Form:
    """A channel's message, serialised once. Only its stamp and its numbers change."""

    def __init__(self, topic: str, kind: str, frame: str, joints: tuple[str, ...]) -> None:
        self.topic, self.kind = topic, KINDS[kind]
        header = _make("std_msgs/msg/Header", _make("builtin_interfaces/msg/Time", 0, 0), frame)
        point = _make("geometry_msgs/msg/Vector3", *[np.pi] * 3)
        body = {
            "joints": [list(joints), *np.full((3, len(joints)), np.pi)],
            "wrench": [_make("geometry_msgs/msg/Wrench", point, point)],
            "pose": [
                _make(
                    "geometry_msgs/msg/Pose",
                    point,
                    _make("geometry_msgs/msg/Quaternion", *[np.pi] * 4),
                )
            ],
        }
        self._data = bytearray(
            TYPES.serialize_cdr(_make(self.kind, header, *body[kind]), self.kind)
        )
        self._numbers = np.frombuffer(self._data, "<f8", (len(self._data) - 4) // 8, 4)
        self.places = np.flatnonzero(self._numbers == np.pi)

    def filled(self, stamp: bytes, numbers: np.ndarray) -> bytes:
        self._data[4:12], self._numbers[self.places] = stamp, numbers
        return bytes(self._data)


def _write_states(bag: Bag, forms: list[_Form], states: Iterable[tuple[int, np.ndarray]]) -> None:
    for nanoseconds, row in states:
        stamp, first = struct.pack("<iI", *divmod(nanoseconds, 10**9)), 0
        bag.write("/clock", nanoseconds, _CDR + stamp)
        for form in forms:
            numbers, first = row[first : first + len(form.places)], first + len(form.places)
            if len(numbers) == 0 or numbers[0] == numbers[0]:  # not NaN
                bag.write(form.topic, nanoseconds, form.filled(stamp, numbers))


def main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends with its parent, once all is written
    parent = parent_connection()
    folder, namespace, urdfs = parent.recv()
    try:
        bag = Bag(folder)
    except OSError as error:
        parent.send(SceneError(f"cannot record to {folder}: {error.strerror}"))
        return
    prefix, text = namespace.rstrip("/") + "/", "std_msgs/msg/String"
    bag.add_topic("/clock", "rosgraph_msgs/msg/Clock")
    for name, urdf in urdfs.items():
        bag.add_topic(prefix + name, text, latched=True)
        bag.write(prefix + name, 0, bytes(TYPES.serialize_cdr(_make(text, urdf), text)))
    parent.send("ready")
    forms, due = [], 0.0
    for what, content in messages(parent):
        if what == "channels":
            forms = [
                _Form(prefix + c["topic"], c["kind"], c["frame"], c["joints"]) for c in content
            ]
            for form in forms:
                bag.add_topic(form.topic, form.kind)
        else:
            _write_states(bag, forms, content)
        if time.monotonic() > due:
            bag.flush()
            due = time.monotonic() + _FLUSH
    bag.close()


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"cannot write the recording: {error.strerror}")
