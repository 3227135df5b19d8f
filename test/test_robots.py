"""Joints and couplings, against closed forms and Pinocchio's own reading of the URDF."""

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx

from contactsim import Simulation
from reference.scenes import DATA, G
from reference.urdfs import double_pendulum, joint, link, load, write

PASSIVE = {"passive": True}


def test_mimic_joint_carries_load():
    sim, robot = load("mimic_under_load")
    sim.step(1000)
    assert robot.effort["motor"] == approx(G * (0.2 - 2 * 0.5), rel=1e-4)
    sim.reset()
    robot.command(effort={"motor": 0})
    sim.step(300)
    assert robot.position["motor"] == approx(0.1605, rel=0.01)
    assert robot.position["follower"] == approx(-2 * robot.position["motor"], abs=1e-6)


def test_massless_links_between_joints():
    sim, robot = load("massless_links")
    robot.command(effort={"x": 4, "y": -2, "z": 2 * G})
    sim.step(500)
    assert list(robot.position.values()) == approx([0.25, -0.125, 0], abs=1e-3)


def test_rotated_inertial_frame():
    sim, robot = load("inertial_rotated")
    robot.command(effort={"spin": 0.06})
    sim.step(1000)
    assert robot.velocity["spin"] == approx(2, rel=1e-3)


def test_continuous_joint_counts_turns():
    sim, robot = load("continuous_turns")
    robot.command(effort={"spin": 0.02})
    sim.step(4000)
    assert (robot.position["spin"], robot.velocity["spin"]) == approx((16, 8), rel=1e-3)


@pytest.mark.parametrize(
    ("effort", "steps", "travel"), [(0, 5000, 0), (20, 5000, 0), (-5, 500, -0.3513)]
)
def test_dry_friction(effort, steps, travel):
    sim, robot = load("joint_friction")
    robot.command(effort={"lift": effort})
    sim.step(steps)
    assert robot.position["lift"] == approx(travel, rel=0.01, abs=1e-8)


def test_axis_is_normalised():
    sim, robot = load("non_unit_axis")
    sim.step(1000)
    assert robot.effort["slide"] == approx(15.696, rel=1e-4)


@pytest.mark.parametrize("timestep", [0.001, 0.01])
def test_stiff_damping_is_stable(timestep):
    sim, robot = load("stiff_damping", {"timestep": timestep})
    robot.command(effort={"curl": 0.1})
    sim.step(round(2 / timestep))
    assert (robot.position["curl"], robot.velocity["curl"]) == approx((0.4, 0.2), rel=0.01)


def test_free_base_rests_on_its_mesh():
    sim, robot = load("mesh_millimetres", {"ground": {}}, base="free", position=[0, 0, 0.03])
    sim.step(2000)
    position, quaternion = robot.link_pose(robot.root_link)
    assert (*position, *quaternion) == approx([0, 0, 0.01, 0, 0, 0, 1], abs=1e-6)
    assert sim.contact_wrench("robot", against="ground").force[2] == approx(0.3 * G)


def test_double_pendulum_keeps_its_energy_at_long_steps(tmp_path):
    path = double_pendulum(tmp_path)
    sim, robot = load(path, {"timestep": 0.01}, joints={"shoulder": PASSIVE, "elbow": PASSIVE})
    model = pin.buildModelFromUrdf(str(path))
    data, energies = model.createData(), []
    for _ in range(1000):
        sim.step()
        v = np.array(list(robot.velocity.values()))
        q = np.array(list(robot.position.values())) - 0.005 * v  # where that velocity belongs
        q = pin.integrate(model, pin.neutral(model), q)
        energies.append(pin.computeMechanicalEnergy(model, data, q, v))
    assert np.ptp(energies) < 0.05 * 0.6 * G


def test_motion_matches_pinocchio(tmp_path):
    path = write(
        tmp_path,
        *(link(name, centre="0.1 0.02 -0.03") for name in "abcde"),
        joint("ab", "revolute", "a", "b", "0.1 0 0.2", "0.3 0.1 0", "1 2 2"),
        joint("bc", "fixed", "b", "c", "0 0.2 0", "0 1 0.5"),
        joint("cd", "prismatic", "c", "d", "0.1 0.1 0", "1 0 0", "0 0.6 0.8"),
        joint("ce", "revolute", "c", "e", "0 0 0.3", "0 0 1", "1 0 0"),
    )
    start = {
        "position": [1, 2, 3],
        "rpy": [0.4, -0.2, 1],
        "velocity": [1, 0, 2],
        "angular_velocity": [2, -1, 3],
    }
    sim, robot = load(path, {"timestep": 1e-4}, base="free", **start)
    robot.command(effort={"ab": 0.2, "cd": -1, "ce": 0.1})
    sim.step(3000)

    model = pin.buildModelFromUrdf(str(path), pin.JointModelFreeFlyer())
    data, rotation = model.createData(), pin.rpy.rpyToMatrix(np.array(start["rpy"]))
    q = np.r_[start["position"], pin.Quaternion(rotation).coeffs(), 0, 0, 0]
    v = np.r_[rotation.T @ start["velocity"], rotation.T @ start["angular_velocity"], 0, 0, 0]
    for _ in range(30000):
        v = v + 1e-5 * pin.aba(model, data, q, v, np.r_[np.zeros(6), 0.2, -1, 0.1])
        q = pin.integrate(model, q, 1e-5 * v)
    pin.framesForwardKinematics(model, data, q)
    for name in "abcde":
        assert robot.link_pose(name).position == approx(
            data.oMf[model.getFrameId(name)].translation, abs=5e-4
        )


@pytest.mark.parametrize(
    "shape", [{"box": [0.04] * 3}, {"cylinder": [0.02, 0.03]}, {"sphere": 0.02}]
)
@pytest.mark.parametrize("twist", [0.9, 1.3])
def test_swung_object_does_not_drift_through_the_fingers(shape, twist):
    arm = {"urdf": DATA.parents[1] / "urdf/arm.urdf.xacro"}
    arm["joints"] = {"shoulder_lift": {"position": np.pi / 2}, "gripper": {"position": 0.02}}
    cube = {**shape, "mass": 0.2, "position": [0.94, 0, 0.2]}
    sim = Simulation({"timestep": 0.004, "robots": {"arm": arm}, "bodies": {"cube": cube}})
    arm = sim.robots["arm"]

    def in_hand():
        position, quaternion = arm.link_pose("palm")
        return pin.Quaternion(quaternion).matrix().T @ (sim.bodies["cube"].position - position)

    arm.command(effort={"gripper": -40})
    start = in_hand()
    for _ in range(1000):
        swing = 1 - np.cos(np.pi * sim.time)
        arm.command(
            position={
                "shoulder_pan": 0.5 * swing,
                "wrist_roll": twist * swing,
                "elbow": -0.3 * swing,
            }
        )
        sim.step()
        assert in_hand() == approx(start, abs=5e-5)
    assert in_hand() == approx(start, abs=2e-5)
    assert np.linalg.norm(sim.contacts.forces, axis=1).min() > 0  # the whole patch bears load


def test_links_that_always_overlap_do_not_collide_but_others_do(tmp_path):
    ball = '<sphere radius="0.1"/>'
    path = write(
        tmp_path,
        link("base", shape=ball),
        link("middle"),
        link("inner", shape=ball),
        link("dropped", shape=ball),
        joint("first", "revolute", "base", "middle"),
        joint("second", "revolute", "middle", "inner"),
        joint("drop", "prismatic", "middle", "dropped", "0 0 0.5", axis="0 0 1", limits=(-0.35, 1)),
    )
    sim, robot = load(path, joints={"drop": PASSIVE})
    sim.step(1000)
    assert robot.position["drop"] == approx(-0.3, abs=1e-6)
    assert ("robot/base", "robot/inner") not in sim.contacts.pairs
    ignored = [["base", "dropped"], ["inner", "dropped"]]
    sim, robot = load(path, joints={"drop": PASSIVE}, ignore_collisions=ignored)
    sim.step(1000)
    assert robot.position["drop"] == approx(-0.35)


def test_links_that_overlap_at_the_start_do_not_push_the_robot_off_its_pose(tmp_path, caplog):
    ball = '<sphere radius="0.1"/>'
    slide = joint("slide", "prismatic", "middle", "tip", "0 0 0.19", axis="0 0 1", limits=(0, 1))
    links = link("base", shape=ball), link("middle"), link("tip", shape=ball)
    sim, robot = load(write(tmp_path, *links, joint("turn", "revolute", "base", "middle"), slide))
    sim.step(200)
    assert robot.position["slide"] == approx(0, abs=1e-4)
    assert "robot/base and robot/tip overlap at the start" in caplog.text


@pytest.mark.parametrize(("force", "steps", "fall"), [(5, 10500, 0), (1.5, 100, 0.01155)])
def test_jaw_holds_a_free_base_or_lets_it_slide(force, steps, fall):
    cube = {"urdf": DATA / "pinch_hold_cube.urdf", "base": "free", "position": [0, 0, 0.2]}
    sim = Simulation({"robots": {"vice": {"urdf": DATA / "pinch_hold.urdf"}, "cube": cube}})
    sim.robots["vice"].command(effort={"close": force})
    sim.step(steps)
    cube = sim.robots["cube"]
    assert 0.2 - cube.link_pose(cube.root_link).position[2] == approx(fall, rel=0.02, abs=1e-8)
    assert sim.contact_wrench("vice/jaw").force[0] == approx(force)
