"""joy: a gamepad drives a tool and its gripper, while its deadman button is held."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field
from sensor_msgs.msg import Joy

from contactsim.errors import Named, SceneError, within
from contactsim.ros.link import Link
from contactsim.scene.assets import find_file
from contactsim.scene.documents import read_file
from contactsim.scene.load import validate
from contactsim.scene.schema import Share
from contactsim.scene.section import Number, Section

DEFAULT_MAPPING = "package://contactsim/config/teleop/joy.yaml"
Direction = Literal["x", "y", "z", "roll", "pitch", "yaw"]
Index = Annotated[int, Field(ge=0)]


class Axis(Section):
    """Which of a gamepad's axes gives a motion, and at what speed."""

    axis: Index
    speed: Number


class Mapping(Section):
    """A gamepad mapping, as its file has it."""

    version: Literal[1] = 1
    robot: str | None = None
    deadman_button: Index
    close_button: Index | None = None
    open_button: Index | None = None
    dead_zone: Share = 0.1
    axes: dict[Direction, Axis] = Field(default_factory=dict)


class Joystick:
    """Turns Joy messages into a robot's twist and grip."""

    def __init__(self, link: Link) -> None:
        path = find_file(link.loop.options.joy_mapping or DEFAULT_MAPPING, Path(), {})
        self._everyone = link.loop.controllers
        able = Named("robot", {k: c for k, c in self._everyone.items() if c.servo or c.gripper})
        with within(path):
            self._mapping = mapping = validate(Mapping, read_file(path))
            first = next((name for name, c in able.items() if not c.is_mounted), None)
            name = mapping.robot or first
            self._controllers = able[name] if name else None
        self._held: set[int | None] = set()
        link.inputs.add("joy", Joy, self._on_joy)

    def _on_joy(self, message: Joy) -> None:
        mapping, controllers = self._mapping, self._controllers
        if controllers is None:
            raise SceneError("no robot has a tool or a gripper")
        before, self._held = self._held, {i for i, down in enumerate(message.buttons) if down}
        if mapping.deadman_button not in self._held:
            self._held = set()
            if controllers.servo and mapping.deadman_button in before:
                controllers.twist([0.0] * 6)
            return
        if controllers.servo:
            controllers.twist([self._speed(name, message.axes) for name in get_args(Direction)])
        if gripper := controllers.gripper:
            for button, end in (
                (mapping.close_button, gripper.closed),
                (mapping.open_button, gripper.open),
            ):
                if button in self._held - before:
                    self._everyone[gripper.robot].grip({gripper.joint: end}, {})

    def _speed(self, direction: Direction, axes: Sequence[float]) -> float:
        """An axis that the gamepad does not have is at rest."""
        given = self._mapping.axes.get(direction)
        if (
            given is None
            or given.axis >= len(axes)
            or abs(axes[given.axis]) < self._mapping.dead_zone
        ):
            return 0.0
        return given.speed * min(max(axes[given.axis], -1.0), 1.0)
