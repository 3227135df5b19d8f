"""The demo's task: pick up the tomato, weigh it in the hand, carry it, and weigh it on the scale.

The task sees only `Readings` and answers only with `Command`s, as a real controller would.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from contactsim.control.arm import ArmKinematics
from contactsim.control.trajectory import minimum_jerk
from contactsim.numerics.compiler import Array

TOOL, GRIPPER = "grasp_point", "gripper"
STAGES = ("approach", "grasp", "lift", "weigh in hand", "carry", "put down", "weigh on scale")
MOST_WEIGHT_ERROR, MOST_SLIP = 0.01, 1e-4  # as a share; m

_GRIP = 4.0  # N a finger. The drive pushes both, so it needs twice this.
_OPEN = 0.045  # m, a finger from the middle
_UP = np.array([0.0, 0.0, 1.0])
_HOVER = 0.2 * _UP  # m above the tomato, which clears the scale
_PLATTER = 0.108  # m above the scale's foot, when loaded
_NEWTONS_PER_RADIAN = 2.0  # the scale's dial
_LONGEST_TICK = 0.02  # s: after a longer silence the motion resumes, and does not jump ahead


@dataclass
class Readings:
    """The latest of each. The arm stands at the world's origin."""

    time: float = 0.0
    joints: dict[str, float] = field(default_factory=dict)
    wrist_force: Array = field(default_factory=lambda: np.zeros(3))  # in the tool's axes
    finger_force: Array = field(default_factory=lambda: np.zeros(3))  # in world axes
    tomato: Array = field(default_factory=lambda: np.zeros(3))
    scale: Array = field(default_factory=lambda: np.zeros(3))
    needle: float = 0.0


class Command(NamedTuple):
    """What the task asks of the arm in one step."""

    stage: str
    position: dict[str, float]
    effort: dict[str, float]


@dataclass
class Outcome:
    """What the task measured."""

    wrist_weight: float = np.nan  # N
    scale_weight: float = np.nan  # N
    grip_force: float = np.nan  # N, of one finger
    slip: float = np.nan  # m, of the tomato in the hand, from lifted to carried

    def failures(self, true_weight: float) -> list[str]:
        """In words: each bound that it missed, given the true weight in N."""
        found = [
            f"the {name} is off by more than {MOST_WEIGHT_ERROR:.0%}"
            for name, weight in (("wrist sensor", self.wrist_weight), ("scale", self.scale_weight))
            if not abs(weight / true_weight - 1) < MOST_WEIGHT_ERROR
        ]
        if not self.slip < MOST_SLIP:
            found.append(f"the tomato slipped by more than {1e3 * MOST_SLIP:g} mm")
        return found


class Weighing:
    """Iterate over it for commands, bringing `readings` up to date between them."""

    def __init__(self, urdf: str, readings: Readings) -> None:
        self.outcome, self._readings = Outcome(), readings
        self._arm = ArmKinematics(urdf, TOOL)
        self._target = self._arm.tool_pose(readings.joints)
        self._joints = self._arm.reach(self._target, readings.joints)
        self._stages = iter(STAGES)
        self._stage, self._opening, self._grip = "", _OPEN, 0.0

    def __iter__(self) -> Iterator[Command]:
        now, outcome = self._readings, self.outcome
        tomato, radius = now.tomato.copy(), now.tomato[2]
        above_scale = now.scale + radius * _UP + _HOVER
        self._next_stage()
        yield from self._move(tomato + _HOVER, 0.8)
        empty_hand = yield from self._measure(self._wrist_load)
        empty_scale = now.needle
        yield from self._move(tomato, 1.2)
        self._next_stage()
        for share in self._ramp(1.0):
            self._grip = _GRIP * max(share, 0.05)
            yield self._command()
        yield from self._wait(0.3)
        self._next_stage()
        yield from self._move(tomato + _HOVER, 1.2)
        self._next_stage()
        outcome.wrist_weight = (yield from self._measure(self._wrist_load)) - empty_hand
        outcome.grip_force = abs(float((self._tool().rotation.T @ now.finger_force)[1]))
        lifted = self._tool().actInv(now.tomato)
        self._next_stage()
        yield from self._move(above_scale, 1.5)
        yield from self._wait(0.5)
        outcome.slip = float(np.linalg.norm(self._tool().actInv(now.tomato) - lifted))
        self._next_stage()
        yield from self._move(now.scale + (_PLATTER + radius) * _UP, 1.0)
        yield from self._release()
        self._next_stage()
        yield from self._move(above_scale, 0.8)
        needle = yield from self._measure(lambda: now.needle)
        outcome.scale_weight = (needle - empty_scale) * _NEWTONS_PER_RADIAN

    def _next_stage(self) -> None:
        self._stage = next(self._stages)

    def _tool(self) -> pin.SE3:
        return self._arm.tool_pose(self._readings.joints)

    def _wrist_load(self) -> float:
        """The downward force on the wrist."""
        return -(self._tool().rotation @ self._readings.wrist_force)[2]

    def _command(self) -> Command:
        if self._grip:
            return Command(self._stage, self._joints, {GRIPPER: -2 * self._grip})
        return Command(self._stage, {**self._joints, GRIPPER: self._opening}, {})

    def _ramp(self, duration: float) -> Iterator[float]:
        """Rises smoothly from 0 to 1 over so much simulated time."""
        elapsed, last = 0.0, self._readings.time
        while elapsed < duration:
            elapsed += min(self._readings.time - last, _LONGEST_TICK)
            last = self._readings.time
            yield minimum_jerk(elapsed / duration)

    def _move(self, goal: Array, duration: float) -> Iterator[Command]:
        """In a straight line, without turning."""
        start = self._target.translation.copy()
        for share in self._ramp(duration):
            self._target.translation = start + (goal - start) * share
            self._joints = self._arm.reach(self._target, self._joints)
            yield self._command()

    def _wait(self, duration: float) -> Iterator[Command]:
        for _ in self._ramp(duration):
            yield self._command()

    def _release(self) -> Iterator[Command]:
        yield from self._wait(0.3)
        closed, self._grip = self._readings.joints[GRIPPER], 0.0
        for share in self._ramp(0.8):
            self._opening = closed + (_OPEN - closed) * share
            yield self._command()

    def _measure(self, read: Callable[[], float]) -> Generator[Command, None, float]:
        """Let things settle, then average a reading."""
        yield from self._wait(0.5)
        samples = []
        for command in self._wait(0.2):
            samples.append(read())
            yield command
        return float(np.mean(samples))
