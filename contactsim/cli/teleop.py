"""`contactsim teleop`."""

import contextlib
import os
import re
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from contactsim.errors import SceneError
from contactsim.ros.context import ros_node
from contactsim.ros.keyboard_client import KeyboardClient

HELP = """\
w/s  x    a/d  y    r/f  up/down     u/o  roll    i/k  pitch    j/l  yaw
c  close    v  open    t  zero the forces    +/-  speed    space  stop    q  quit
Hold a key to move, or tap it for a small step. Arrows and page up/down move too."""
_MOVES = {
    key: sign * np.eye(6)[axis]
    for axis, keys in enumerate(["ws", "ad", "rf", "uo", "ik", "jl"])
    for key, sign in zip(keys, (1, -1), strict=True)
}
_ESCAPES = {"A": "w", "B": "s", "D": "a", "C": "d", "5~": "r", "6~": "f"}
_HOLD = 0.1  # s that a key acts for. A terminal tells of a key's repeats, and not of its release.
_TICK, _REDRAW = 0.02, 0.1  # s
_TURNING = np.repeat([1.0, 5.0], 3)  # rad/s for each m/s of the speed


def run_teleop(robot: str | None, speed: float, ros_arguments: list[str]) -> None:
    """Steer a robot's tool from the keyboard, at `speed` m/s."""
    if not 0 < speed <= 1:
        raise SceneError(f"--speed must be over 0 and at most 1 m/s, not {speed}")
    if not sys.stdin.isatty():
        raise SceneError("teleop reads the keyboard, so it needs a terminal")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the terminal is restored
    with ros_node("contactsim_teleop", ros_arguments) as node:
        client = KeyboardClient(node)
        print("Waiting for a simulator; start one with: contactsim node tomato --view", flush=True)
        client.connect(robot)
        print(f"Driving {client.robot}, in world axes.\n{HELP}\n", flush=True)
        with _single_keys(), Live(console=Console(highlight=False), auto_refresh=False) as screen:
            _Pilot(client, speed).fly(screen)


class _Pilot:
    def __init__(self, client: KeyboardClient, speed: float) -> None:
        self._client, self._speed = client, speed
        self._direction, self._until = np.zeros(6), 0.0
        self._zeros: dict[str, np.ndarray] = {}

    def fly(self, screen: Live) -> None:
        redraw = 0.0
        while "q" not in (keys := _read_keys(_TICK)):
            for key in keys:
                self._press(key)
            if self._direction.any():  # the last twist of a move is zero
                self._direction = self._direction * (time.monotonic() < self._until)
                self._client.move((self._direction * _TURNING * self._speed).tolist())
            if time.monotonic() > redraw:
                self._client.listen()
                screen.update(self._status(), refresh=True)
                redraw = time.monotonic() + _REDRAW

    def _press(self, key: str) -> None:
        if key in _MOVES:
            self._direction, self._until = _MOVES[key], time.monotonic() + _HOLD
        elif key in "cv":
            self._client.grip(close=key == "c")
        elif key in "+=-":
            self._speed = min(max(self._speed * (0.5 if key == "-" else 2), 0.002), 1.0)
        elif key == "t":
            self._zeros = {
                k: _xyz(m.wrench.force)
                for k, m in self._client.latest.items()
                if hasattr(m, "wrench")
            }
        elif key == " ":
            self._until = 0.0

    def _status(self) -> Text:
        lines = [f"{'speed':14}{self._speed:g} m/s"]
        for topic, message in sorted(self._client.latest.items()):
            name = topic.rpartition("/")[0].rpartition("/objects/")[2].strip("/")[-13:] or "robot"
            if hasattr(message, "wrench"):
                force = _xyz(message.wrench.force) - self._zeros.get(topic, 0.0)
                lines.append(
                    f"{name:14}force {_numbers(force)} N, in all {np.linalg.norm(force):.3f} N"
                )
            elif hasattr(message, "pose"):
                lines.append(f"{name:14}at    {_numbers(_xyz(message.pose.position))} m")
            else:
                joints = zip(message.name, message.position, strict=False)
                lines.append(f"{name:14}" + "  ".join(f"{k} {v:z.3f}" for k, v in joints))
        return Text("\n".join(lines))


def _xyz(vector: Any) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


def _numbers(values: np.ndarray) -> str:
    return " ".join(f"{value:z7.3f}" for value in values)


def _read_keys(timeout: float) -> str:
    """In lower case, with arrows as letters. Ctrl-D and the end of the input are a "q"."""
    if not select.select([sys.stdin], [], [], timeout)[0]:
        return ""
    text = os.read(sys.stdin.fileno(), 1024).decode(errors="ignore").replace("\x04", "q") or "q"
    return re.sub(r"\x1b[\[O]([\d;]*.)", lambda m: _ESCAPES.get(m[1], ""), text).lower()


@contextlib.contextmanager
def _single_keys() -> Iterator[None]:
    saved = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)
