"""What the examples share: smooth moves, and a shake that measures slip and weight."""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from contactsim import Simulation
from contactsim.control.trajectory import minimum_jerk
from contactsim.handles.robot import Robot

GRAVITY = 9.81


class Outcome(NamedTuple):
    slip: float  # m
    weight_error: float  # as a share of the true weight
    real_time_factor: float
    unconverged: int  # steps

    def __str__(self) -> str:
        return (
            f"slip {1e3 * self.slip:.4f} mm, weight {self.weight_error:+.3%}, "
            f"{self.real_time_factor:.1f} times real time, {self.unconverged} steps unconverged"
        )


def pointing_down(position: object, yaw: float = 0.0) -> pin.SE3:
    return pin.SE3(pin.rpy.rpyToMatrix(np.pi, 0, yaw), np.array(position, float))


class Trial:
    """An arm, a sensor on its wrist, and an object to hold."""

    def __init__(self, sim: Simulation, arm: Robot, name: str) -> None:
        self.sim, self.arm, self.name, self.sensor = sim, arm, name, sim.sensors["wrist"]
        self.held = (sim.bodies | sim.soft_bodies)[name]
        self._started, self._unconverged = time.perf_counter(), 0
        self.wait(0.2)
        self._tare = self._downward_force()

    def wait(self, seconds: float, each_step: Callable[[float], None] = lambda t: None) -> None:
        for step in range(round(seconds / self.sim.timestep)):
            each_step((step + 1) * self.sim.timestep)
            self.sim.step()
            self._unconverged += not self.sim.engine.report.converged

    def move(self, goal: Mapping[str, float], seconds: float = 1.0) -> None:
        start = self.arm.position

        def command(t: float) -> None:
            share = minimum_jerk(t / seconds)
            self.arm.command({j: start[j] + share * (goal[j] - start[j]) for j in goal})

        self.wait(seconds + 0.3, command)

    def shake(self, swings: Mapping[str, float], seconds: float = 10.0) -> Outcome:
        """Swing joints by so many radians at 2 Hz. Slip is measured with the arm at rest again."""
        start, before = self.arm.position, self._points_in_hand()

        def command(t: float) -> None:
            share = 1 - np.cos(4 * np.pi * min(t, seconds))
            self.arm.command({joint: start[joint] + share * swings[joint] for joint in swings})

        self.wait(seconds + 1.0, command)
        slip = np.linalg.norm(self._points_in_hand() - before, axis=1).max()
        weight = (self._downward_force() - self._tare) / (self.held.mass * GRAVITY)
        speed = self.sim.time / (time.perf_counter() - self._started)
        return Outcome(slip, weight - 1, speed, self._unconverged)

    def _hand_pose(self) -> pin.SE3:
        robot, _, link = self.sensor.link.partition("/")
        return pin.XYZQUATToSE3(np.concatenate(self.sim.robots[robot].link_pose(link)))

    def _downward_force(self) -> float:
        return -(self._hand_pose().rotation @ self.sensor.force)[2]

    def _points_in_hand(self) -> np.ndarray:
        """A soft body's vertices, or points 10 cm from a rigid one's origin, for turns to count."""
        if self.name in self.sim.soft_bodies:
            points = self.held.vertices
        else:
            points = self.held.position + 0.1 * pin.Quaternion(self.held.quaternion).matrix().T
        hand = self._hand_pose()
        return (points - hand.translation) @ hand.rotation
