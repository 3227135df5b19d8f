"""What the release promised. `make promises` checks more, by running the release itself."""

import importlib

import pytest

from contactsim.scene import schema, solver
from contactsim.scene.schema import bodies, robots, scene, soft_bodies
from contactsim.sensors.kinds import KINDS

SHOWN = {
    "": "Batch DeviceError SceneError Simulation SimulationError",
    ".channels.names": "robot_namespace topic",
    ".control.arm": "ArmKinematics",
    ".control.trajectory": "minimum_jerk",
    ".errors": "Named within",
    ".fem.law": "Law",
    ".gym": "",
    ".handles.robot": "Robot",
    ".numerics.compiler": "Array Kernel compiled inlined",
    ".numerics.lanes": "lane lanes",
    ".numerics.small": "Vec3",
    ".ros.frames": "",
    ".scene.assets": "share_folder",
    ".scene.description": "placement",
    ".scene.load": "load_scene",
    ".scene.schema": "Signal",
    ".scene.section": "Positive",
    ".scene.shapes.shape": "Convex Size",
    ".sensors.message": "Message",
    ".sensors.sensor": "Kind Sensor World find_link",
    ".solvers.method": "Method Options",
    ".solvers.problem": "Problem",
    ".solvers.projections": "project",
    ".solvers.residuals": "size_of",
    ".solvers.response": "find_velocity push",
    ".solvers.stopping": "NOTES Settings begin_solve finishes",
    ".solvers.sweeps": "Sweeps make_sweeps",
    ".sweep": "sweep",
}


@pytest.mark.parametrize("module", SHOWN)
def test_released_import(module):
    found = importlib.import_module(f"contactsim{module}")
    assert [name for name in SHOWN[module].split() if not hasattr(found, name)] == []


PLACE, SPEED, SIZES = "position rpy", "velocity angular_velocity", "box sphere cylinder capsule"
MATERIAL = "material young poisson density damping"
SIGNAL = "rate noise bias quantisation delay low_pass tare seed"
KEYS = {
    schema.Scene: "version timestep gravity solver ground robots bodies soft_bodies loops sensors "
    "script",
    schema.Body: f"friction restitution {PLACE} {SPEED} {SIZES} mesh scale density shapes mass "
    "inertia fixed",
    schema.Robot: f"friction restitution {PLACE} {SPEED} urdf xacro_args packages base mount "
    "namespace ignore_collisions joints sensors commands gripper tool max_tool_force command_delay "
    "command_dropout seed watchdog",
    schema.SoftBody: f"{MATERIAL} {PLACE} {SPEED} {SIZES} mesh scale cell_size friction regions "
    "mount attach",
    schema.Loop: "point weld anchor other_anchor",
    schema.Signal: SIGNAL,
    bodies.Shape: f"{PLACE} {SIZES} mesh scale density",
    robots.Commands: "joints mode",
    robots.Gripper: "joint open closed max_effort",
    robots.Joint: "position stiffness damping passive rotor_inertia spring",
    robots.Spring: "stiffness damping rest",
    scene.Move: "duration position effort pressure",
    soft_bodies.Attachment: f"{PLACE} {SIZES} shapes to along",
    soft_bodies.Region: f"{MATERIAL} {PLACE} {SIZES} shapes label pressure",
    solver.Solver: "newton macklin todorov lcp ccp penalty method device tolerance max_iterations "
    "time_budget",
    KINDS["force_torque"].keys: f"{SIGNAL} force_torque",
    KINDS["tactile"].keys: f"{PLACE} {SIGNAL} tactile size cells depth",
}


@pytest.mark.parametrize("section", KEYS, ids=lambda section: section.__name__)
def test_released_keys_keep_their_order(section):
    """A sweep's journal names each point by a digest of its scene, in that order."""
    released = KEYS[section].split()
    assert [key for key in section.model_fields if key in released] == released
