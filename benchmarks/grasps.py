"""The two timed grasps, in each engine. Both get the same commands, one Python call a step."""

import time
from typing import NamedTuple

import meshio
import mujoco
import numpy as np
import scenes

from contactsim import Simulation
from contactsim.numerics.compiler import Array
from contactsim.scene.tetrahedra import volumes

Steps = list[list[float]]  # height, speed and finger force, as `scenes.plan` gives them


class Grasp(NamedTuple):
    name: str
    tetrahedra: int  # none for the rigid cube
    timestep: float
    hold: tuple[float, float]  # s: closing and lifting come before it; slip is taken over it

    def plan(self, start: float, until: float) -> Steps:
        return scenes.plan(
            start, until, self.timestep, scenes.soft_squeeze if self.tetrahedra else 5
        )


class Result(NamedTuple):
    closing: float  # s of processor time a step
    holding: float
    slip: float  # m
    penetration: float  # m, at the end


class Ours:
    def __init__(self, grasp: Grasp) -> None:
        soft = grasp.tetrahedra
        self._sim = Simulation(scenes.soft_pinch(soft, grasp.timestep) if soft else scenes.pinch())

    def follow(self, steps: Steps) -> None:
        scenes.follow(self._sim, steps)

    def offset(self) -> Array:
        held = self._sim.soft_bodies["ball"] if self._sim.soft_bodies else self._sim.bodies["cube"]
        return held.position - scenes.between_fingers(self._sim)

    def penetration(self) -> float:
        return self._sim.stats.penetration


class TunedMujoco:
    """The best settings of a sweep: hard contact, elliptic cones and no-slip passes."""

    def __init__(self, grasp: Grasp) -> None:
        self._soft = grasp.tetrahedra > 0
        self._model = mujoco.MjModel.from_xml_string(_mujoco_scene(grasp))
        self._data = mujoco.MjData(self._model)

    def follow(self, steps: Steps) -> None:
        model, data, control = self._model, self._data, self._data.ctrl
        for height, speed, force in steps:
            control[0], control[1], control[2] = height + 200 / 1e4 * speed, force, force
            mujoco.mj_step(model, data)

    def offset(self) -> Array:
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_flex(self._model, self._data)
        lift, left, right = self._data.qpos[:3]
        held = self._data.flexvert_xpos.mean(axis=0) if self._soft else self._data.qpos[3:6]
        return held - [(left - right) / 2, 0, lift]

    def penetration(self) -> float:
        return -self._data.contact.dist.min(initial=0)


def measure(grasp: Grasp, engine: Ours | TunedMujoco) -> Result:
    seconds, offsets = [], []
    for steps in (grasp.plan(0, grasp.hold[0]), grasp.plan(*grasp.hold)):
        start = time.process_time()
        engine.follow(steps)
        seconds.append((time.process_time() - start) / len(steps))
        offsets.append(engine.offset())
    slip = float(np.linalg.norm(offsets[1] - offsets[0]))
    return Result(seconds[0], seconds[1], slip, engine.penetration())


def _mujoco_scene(grasp: Grasp) -> str:
    half, friction = (0.03, 0.75) if grasp.tetrahedra else (0.02, 0.5)
    contact = f'friction="{friction}" condim="3" solref="0.002 1" solimp="0.9999 0.9999 0.001"'
    fingers = "".join(
        f"""<body pos="{side * (half + 0.01 - 1e-6)} 0 0">
              <joint name="{name}" type="slide" axis="{-side} 0 0"/>
              <geom type="box" size="0.01 0.02 0.03" mass="0.1"/>
            </body>"""
        for name, side in (("left", -1), ("right", 1))
    )
    cube = '<body><freejoint/><geom type="box" size="0.02 0.02 0.02" mass="0.3"/></body>'
    solver = "CG" if grasp.tetrahedra > 1000 else "Newton"  # whichever is faster at that size
    return f"""
    <mujoco>
      <option timestep="{grasp.timestep}" integrator="discrete" cone="elliptic" impratio="10"
              noslip_iterations="3" solver="{solver}">
        <flag autoreset="disable" primalnoslip="enable" refsafe="disable"/>
      </option>
      <size memory="500M"/>
      <default><geom {contact}/><flex><contact {contact}/></flex></default>
      <worldbody>
        <body>
          <joint name="lift" type="slide" axis="0 0 1"/>
          <inertial pos="0 0 0" mass="0.5" diaginertia="1e-3 1e-3 1e-3"/>
          {fingers}
        </body>
        {_mujoco_ball(grasp.tetrahedra) if grasp.tetrahedra else cube}
      </worldbody>
      <actuator>
        <position joint="lift" kp="1e4" kv="200"/><motor joint="left"/><motor joint="right"/>
      </actuator>
    </mujoco>"""


def _mujoco_ball(count: int) -> str:
    mesh = meshio.read(scenes.DATA / f"ball_{count}.vtk")
    points, tetrahedra = mesh.points, mesh.cells_dict["tetra"]
    point, element = (" ".join(map(str, array.ravel())) for array in (points, tetrahedra))
    return f"""
    <geom type="box" size="0.015 0.015 0.01" pos="0 0 -0.04"/>
    <flexcomp name="ball" type="direct" dim="3" radius="0" point="{point}" element="{element}"
              mass="{1000 * volumes(points, tetrahedra).sum()}">
      <contact selfcollide="none"/><elasticity young="1e5" poisson="0.45"/>
    </flexcomp>"""
