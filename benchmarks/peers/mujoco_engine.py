"""MuJoCo, stepped and read as a trial asks."""

import warnings

import mujoco

from benchmarks.engine import Scene, Steps
from benchmarks.peers import reading
from benchmarks.peers.mujoco_model import build_model
from benchmarks.peers.tuned import MujocoSettings
from contactsim.numerics.compiler import Array

warnings.filterwarnings("ignore", "flex .* is not rigid")  # it warns, yet its elasticity acts
mujoco.set_mju_user_warning(lambda message: None)  # or it writes a log file


class Mujoco:
    def __init__(self, scene: Scene, settings: MujocoSettings) -> None:
        self._robot, self._drives = reading.robot(scene), reading.drives(scene)
        self._model = build_model(scene, settings)
        self._data = mujoco.MjData(self._model)
        if self._robot == "arm":
            for joint, position in reading.panda_start(scene).items():
                self._data.joint(joint).qpos = position
        mujoco.mj_forward(self._model, self._data)

    def follow(self, steps: Steps) -> None:
        model, data, control = self._model, self._data, self._data.ctrl
        if self._robot == "hand":
            lead = self._drives[0].damping / self._drives[0].stiffness  # its drive takes no speed
            for height, speed, force in steps:
                control[0], control[1], control[2] = height + lead * speed, force, force
                mujoco.mj_step(model, data)
        elif self._robot == "arm":
            for *angles, force in steps:
                control[:] = *angles, -force, -force
                mujoco.mj_step(model, data)
        else:
            for _ in steps:
                mujoco.mj_step(model, data)

    def position(self, body: str) -> Array:
        mujoco.mj_kinematics(self._model, self._data)
        return self._data.body(body).xpos.copy()

    def offset(self) -> Array:
        if self._robot == "arm":
            offset = self.position("cube") - self.position(reading.PANDA_TOOL)
            return offset @ self._data.body(reading.PANDA_TOOL).xmat.reshape(3, 3)
        middle = (self.position("left") + self.position("right")) / 2
        if not self._model.nflex:
            return self.position("cube") - middle
        mujoco.mj_flex(self._model, self._data)
        return self._data.flexvert_xpos.mean(axis=0) - middle

    def penetration(self) -> float:
        return abs(self._data.contact.dist.min(initial=0))
