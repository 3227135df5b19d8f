"""Drake, stepped and read as a trial asks."""

import logging

import numpy as np
from pydrake.math import RigidTransform
from pydrake.systems.analysis import Simulator

from benchmarks.engine import Scene, Steps
from benchmarks.peers import reading
from benchmarks.peers.drake_model import build_diagram
from benchmarks.peers.tuned import DrakeSettings
from contactsim.numerics.compiler import Array

logging.getLogger("drake").setLevel(logging.ERROR)


class Drake:
    def __init__(self, scene: Scene, settings: DrakeSettings) -> None:
        self._robot, self._soft = reading.robot(scene), "soft_bodies" in scene
        diagram, self._plant = build_diagram(scene, settings)
        self._simulator, self._steps = Simulator(diagram), 0
        self._context = self._plant.GetMyContextFromRoot(self._simulator.get_mutable_context())
        self._simulator.Initialize()
        if self._robot:
            joint = self._plant.GetJointByName(reading.drives(scene)[0].joint)
            self._targets = self._plant.get_desired_state_input_port(joint.model_instance())
            self._efforts = self._plant.get_actuation_input_port()

    def follow(self, steps: Steps) -> None:
        timestep = self._plant.time_step()
        for step in steps:
            if self._robot:
                self._command(step)
            self._steps += 1
            self._simulator.AdvanceTo(self._steps * timestep)

    def _command(self, step: list[float]) -> None:
        """Targets are each actuator's position, and then each one's speed."""
        if self._robot == "hand":
            height, speed, force = step
            targets, efforts = [height, 0, 0, speed, 0, 0], [0, force, force]
        else:
            *angles, force = step
            targets, efforts = angles + [0] * 11, [0] * 7 + [-force, -force]
        self._targets.FixValue(self._context, np.array(targets, float))
        self._efforts.FixValue(self._context, np.array(efforts, float))

    def position(self, body: str) -> Array:
        return self._pose(body).translation().copy()

    def offset(self) -> Array:
        if self._robot == "arm":
            return self._pose(reading.PANDA_TOOL).inverse() @ self.position("cube")
        held = self._vertices().mean(axis=0) if self._soft else self.position("cube")
        return held - (self.position("left") + self.position("right")) / 2

    def penetration(self) -> float:
        if self._soft:
            across, half = self._vertices()[:, 0], reading.FINGER_SIZE[0] / 2
            left, right = self.position("left")[0] + half, self.position("right")[0] - half
            return max(left - across.min(), across.max() - right, 0)
        query = self._plant.get_geometry_query_input_port().Eval(self._context)
        return max((pair.depth for pair in query.ComputePointPairPenetration()), default=0)

    def _pose(self, body: str) -> RigidTransform:
        return self._plant.GetBodyByName(body).EvalPoseInWorld(self._context)

    def _vertices(self) -> Array:
        return self._plant.deformable_model().GetBodyByName("ball").GetPositions(self._context).T
