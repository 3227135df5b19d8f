"""Joints, drives and couplings, against closed forms and Pinocchio's own reading of the URDF."""

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx
from scenes import DATA, G
from urdfs import double_pendulum, joint, link, load, write

from contactsim import SceneError, Simulation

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


@pytest.fixture
def slider(tmp_path):
    lift = joint("lift", "prismatic", "base", "car", axis="0 0 1", limits=(-0.1, 0.2))
    return write(tmp_path, link("base"), link("car", mass=2), lift)


@pytest.mark.parametrize(("effort", "stop"), [(0, -0.1), (1000, 0.2)])
def test_limits_stop_a_joint_without_overshoot(slider, effort, stop):
    sim, robot = load(slider, {"timestep": 0.02})
    robot.command(effort={"lift": effort})
    for _ in range(50):
        sim.step()
        assert -0.1 - 1e-7 < robot.position["lift"] < 0.2 + 1e-7
    assert robot.position["lift"] == approx(stop)
    assert robot.effort["lift"] == approx(min(effort, 50))


def test_drive_law_is_implicit_and_capped(slider):
    sim, robot = load(slider, joints={"lift": {"stiffness": 300, "damping": 7}})
    robot.command(position={"lift": 0.05}, velocity={"lift": 0.3}, effort={"lift": 4})
    sim.step(30)
    expected = 300 * (0.05 - robot.position["lift"]) + 7 * (0.3 - robot.velocity["lift"]) + 4
    assert robot.effort["lift"] == approx(expected, rel=1e-6)
    robot.command(velocity={"lift": 1})  # replaces all three fields
    sim.step()
    assert robot.effort["lift"] == approx(7 * (1 - robot.velocity["lift"]), rel=1e-6)
    robot.command(max_effort={"lift": 2})
    sim.step()
    assert robot.effort["lift"] == approx(2)


def test_spring_carries_a_passive_joint(slider):
    spring = {"stiffness": 400, "damping": 50, "rest": 0.1}
    sim, robot = load(slider, joints={"lift": {**PASSIVE, "spring": spring}})
    sim.step(3000)
    assert robot.position["lift"] == approx(0.1 - 2 * G / 400)
    with pytest.raises(SceneError, match="no drive"):
        robot.command(effort={"lift": 1})


def test_arm_holds_itself_outstretched_and_steps_without_overshoot():
    sim, arm = load(
        DATA.parents[1] / "urdf/arm.urdf.xacro", joints={"shoulder_lift": {"position": 1.57}}
    )
    start = arm.position
    sim.step(1000)
    assert arm.position == approx(start, abs=0.002)
    arm.command(position={"shoulder_pan": 1})
    for _ in range(1500):
        sim.step()
        assert arm.position["shoulder_pan"] < 1.01
    assert arm.position["shoulder_pan"] == approx(1, abs=1e-3)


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


@pytest.fixture
def slow_slider(slider):
    slider.write_text(slider.read_text().replace('velocity="100"', 'velocity="0.1"'))
    return slider


@pytest.mark.parametrize(
    ("command", "speed"),
    [
        ({"position": {"lift": 0.2}}, 0.1),
        ({"position": {"lift": -0.1}}, -0.1),
        ({"velocity": {"lift": -5}}, -0.1),
        ({"effort": {"lift": 40}}, 0.1),
    ],
)
def test_drive_keeps_to_the_velocity_limit(slow_slider, command, speed):
    sim, robot = load(slow_slider)
    robot.command(**command)
    sim.step(300)
    assert (robot.velocity["lift"], robot.effort["lift"]) == approx((speed, 2 * G), rel=1e-4)


@pytest.mark.parametrize(
    ("command", "effort"),
    [({"effort": {"lift": -5}}, 0), ({"position": {"lift": -0.1}, "max_effort": {"lift": 10}}, 10)],
)
def test_gravity_may_exceed_the_velocity_limit(slow_slider, command, effort):
    sim, robot = load(slow_slider)
    robot.command(**command)
    sim.step(100)
    assert robot.velocity["lift"] < -0.4
    assert robot.effort["lift"] == approx(effort, abs=1e-6)


def test_rotor_inertia_adds_to_the_joints_own():
    sim, robot = load("continuous_turns", joints={"spin": {"rotor_inertia": 0.03}})
    robot.command(effort={"spin": 0.02})
    sim.step(1000)
    assert robot.velocity["spin"] == approx(0.02 / (0.01 + 0.03))


def test_initial_value_of_ros2_control(slider):
    block = """<ros2_control><joint name="lift"><state_interface name="position">
        <param name="initial_value">0.15</param></state_interface></joint></ros2_control></robot>"""
    slider.write_text(slider.read_text().replace("</robot>", block))
    assert load(slider)[1].position["lift"] == 0.15
    assert load(slider, joints={"lift": {"position": 0}})[1].position["lift"] == 0


@pytest.mark.parametrize(("force", "steps", "fall"), [(5, 10500, 0), (1.5, 100, 0.01155)])
def test_jaw_holds_a_free_base_or_lets_it_slide(force, steps, fall):
    cube = {"urdf": DATA / "pinch_hold_cube.urdf", "base": "free", "position": [0, 0, 0.2]}
    sim = Simulation({"robots": {"vice": {"urdf": DATA / "pinch_hold.urdf"}, "cube": cube}})
    sim.robots["vice"].command(effort={"close": force})
    sim.step(steps)
    cube = sim.robots["cube"]
    assert 0.2 - cube.link_pose(cube.root_link).position[2] == approx(fall, rel=0.02, abs=1e-8)
    assert sim.contact_wrench("vice/jaw").force[0] == approx(force)
