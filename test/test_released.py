"""Every import that the released manual, examples and launch files show still works."""

import importlib

import pytest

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
