"""PyBullet, stepped and read as a trial asks. Its drives' law runs in Python, and is timed."""

import numpy as np
import pybullet
from scipy.spatial.transform import Rotation

from benchmarks.engine import Scene, Steps
from benchmarks.peers import reading
from benchmarks.peers.pybullet_model import build_world, link_number, moving_joints
from benchmarks.peers.tuned import PybulletSettings
from contactsim.numerics.compiler import Array


class Pybullet:
    def __init__(self, scene: Scene, settings: PybulletSettings) -> None:
        self._robot, self._drives = reading.robot(scene), reading.drives(scene)
        self._things = build_world(scene, settings)

    def follow(self, steps: Steps) -> None:
        if self._robot is None:
            for _ in steps:
                pybullet.stepSimulation()
            return
        robot = self._things[self._robot]
        joints = moving_joints(robot)
        law = self._hand_efforts if self._robot == "hand" else self._arm_efforts
        for step in steps:
            forces = law(step, pybullet.getJointStates(robot, joints[:-2]))
            pybullet.setJointMotorControlArray(
                robot, joints, pybullet.TORQUE_CONTROL, forces=forces
            )
            pybullet.stepSimulation()

    def _hand_efforts(self, step: list[float], states: tuple) -> list[float]:
        (height, speed, force), (drive,), (state,) = step, self._drives, states
        lift = drive.stiffness * (height - state[0]) + drive.damping * (speed - state[1])
        return [lift, force, force]

    def _arm_efforts(self, step: list[float], states: tuple) -> list[float]:
        *angles, force = step
        torques = [
            drive.stiffness * (angle - state[0]) - drive.damping * state[1]
            for drive, angle, state in zip(self._drives, angles, states, strict=True)
        ]
        return [*torques, -force, -force]

    def position(self, body: str) -> Array:
        return np.array(pybullet.getBasePositionAndOrientation(self._things[body])[0])

    def offset(self) -> Array:
        robot, cube = self._things[self._robot], self.position("cube")
        if self._robot == "hand":
            lift, left, right = (state[0] for state in pybullet.getJointStates(robot, range(3)))
            return cube - [(left - right) / 2, 0, lift]
        tool = link_number(robot, reading.PANDA_TOOL)
        place, turn = pybullet.getLinkState(robot, tool, computeForwardKinematics=True)[4:6]
        return Rotation.from_quat(turn).inv().apply(cube - place)

    def penetration(self) -> float:
        return max([0, *(-point[8] for point in pybullet.getContactPoints())])
