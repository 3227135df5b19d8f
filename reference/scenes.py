"""The reference scenes, shared by the tests and the benchmarks. None sets a solver option."""

import math
from pathlib import Path

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from contactsim import Simulation
from contactsim.control.weighing import Readings, Weighing
from reference.example_robots import urdf_files

DATA = Path(__file__).parents[1] / "test" / "data"
GRIPPER = Path(__file__).parents[1] / "urdf" / "pinch_gripper.urdf.xacro"
G = 9.81
STACK = (8, 64, 512, 4096, 32768)
RUBBER = {"young": 1e5, "poisson": 0.45, "density": 1000}
PANDA_JOINTS = {
    f"panda_joint{i}": {"position": math.radians(degrees), "stiffness": kp, "damping": kd}
    for i, degrees, kp, kd in [
        (1, 0, 2000, 50),
        (2, -45, 2000, 50),
        (3, 0, 2000, 50),
        (4, -135, 2000, 50),
        (5, 0, 500, 10),
        (6, 90, 500, 10),
        (7, 45, 100, 3),
    ]
}
PANDA_POSE = {name: joint["position"] for name, joint in PANDA_JOINTS.items()}


def cube_on_ground(friction, gravity=(0, 0, -G)):
    cube = {"box": [0.1] * 3, "mass": 1, "position": [0, 0, 0.05]}
    return {"gravity": gravity, "ground": {"friction": friction}, "bodies": {"cube": cube}}


def heavy_stack():
    bodies = {
        f"cube{i}": {"box": [1, 1, 1], "mass": mass, "position": [0, 0, i + 0.5], "friction": 0.5}
        for i, mass in enumerate(STACK)
    }
    return {"timestep": 1 / 120, "ground": {}, "bodies": bodies}


def gripper(opening):
    lift = {"stiffness": 1e4, "damping": 200}
    return {"urdf": GRIPPER, "xacro_args": {"opening": opening}, "joints": {"lift": lift}}


def pinch():
    cube = {"box": [0.04] * 3, "mass": 0.3, "friction": 0.5}
    return {"robots": {"hand": gripper(0.04)}, "bodies": {"cube": cube}}


def soft_pinch(tetrahedra, timestep=0.01):
    pedestal = {"box": [0.03, 0.03, 0.02], "position": [0, 0, -0.04], "fixed": True}
    ball = {"mesh": DATA / f"ball_{tetrahedra}.vtk", "friction": 0.75, **RUBBER}
    return {
        "timestep": timestep,
        "robots": {"hand": gripper(0.06)},
        "bodies": {"pedestal": pedestal},
        "soft_bodies": {"ball": ball},
    }


def soft_sphere_pinch(across, timestep=0.01):
    """With a ball of 6 across³ tetrahedra, for an odd number of cells across."""
    ball = {"sphere": 0.03, "cell_size": 0.06 / across, "friction": 0.75, **RUBBER}
    return soft_pinch(384, timestep) | {"soft_bodies": {"ball": ball}}


def panda():
    """The pinch's cube in a Panda's hand. Command it with PANDA_POSE."""
    joints = PANDA_JOINTS | {"panda_finger_joint1": {"position": 0.02}}
    robots = {"arm": {"urdf": urdf_files()["panda_description/panda"], "joints": joints}}
    hand = Simulation({"robots": robots}).robots["arm"].link_pose("panda_hand_tcp")
    place = {"position": hand.position, "rpy": Rotation.from_quat(hand.quaternion).as_euler("xyz")}
    return {"robots": robots, "bodies": {"cube": pinch()["bodies"]["cube"] | place}}


def lift_target(t):
    """Height and speed: rest for 0.5 s, rise 0.1 m in 1 s, then shake by 0.01 m at 2 Hz."""
    rise, shake = math.pi * np.clip(t - 0.5, 0, 1), 4 * math.pi * np.maximum(t - 1.5, 0)
    height = 0.05 * (1 - np.cos(rise)) + 0.01 * (1 - np.cos(shake))
    return height, math.pi * (0.05 * np.sin(rise) + 0.04 * np.sin(shake))


def soft_squeeze(t):
    """The force of each finger: 3 N, reached in 0.2 s."""
    return 3 * np.minimum(t / 0.2, 1)


def plan(start, until, timestep, squeeze):
    """Height, speed and finger force at the end of each step."""
    t = start + timestep * np.arange(1, round((until - start) / timestep) + 1)
    force = squeeze(t) if callable(squeeze) else np.full_like(t, squeeze)
    return np.column_stack([*lift_target(t), force]).tolist()


def follow(sim: Simulation, steps, watch=None):
    hand = sim.robots["hand"]
    for height, speed, force in steps:
        hand.command({"lift": height}, {"lift": speed}, {"left": force, "right": force})
        sim.step()
        if watch:
            watch()


def lift_until(sim, until, squeeze, watch=None):
    follow(sim, plan(sim.time, until, sim.timestep, squeeze), watch)


def between_fingers(sim):
    hand = sim.robots["hand"]
    return (hand.link_pose("left_finger").position + hand.link_pose("right_finger").position) / 2


def tomato_scene(timestep, **arm):
    """The bundled scene as a dictionary, with absolute paths and more keys for the arm."""
    folder = GRIPPER.parents[1] / "config"
    scene = yaml.safe_load((folder / "tomato.yaml").read_text())
    for robot in scene["robots"].values():
        robot["urdf"] = str(folder / robot["urdf"])
    scene["robots"]["arm"] |= arm
    return scene | {"timestep": timestep}


def saved(folder, scene):
    (folder / "scene.yaml").write_text(yaml.dump(scene))
    return folder / "scene.yaml"


def weigh_tomato(sim, watch=None):
    """The demo's task, with the simulation read directly in place of the topics."""
    arm, scale, now = sim.robots["arm"], sim.robots["scale"], Readings()

    def read():
        now.time, now.joints, now.needle = sim.time, arm.position, scale.position["needle"]
        now.wrist_force = sim.sensors["wrist"].force
        now.finger_force = sim.contact_wrench("arm/left_finger").force
        now.tomato = sim.soft_bodies["tomato"].position
        now.scale = scale.link_pose("housing").position

    read()
    task = Weighing(arm.urdf, now)
    for command in task:
        arm.command(position=command.position, effort=command.effort)
        sim.step()
        read()
        if watch:
            watch(command.stage)
    return task.outcome
