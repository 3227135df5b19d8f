"""Drives, limits and springs, against closed forms."""

import pytest
from pytest import approx

from contactsim import SceneError
from reference.scenes import DATA, G
from reference.urdfs import joint, link, load, write


@pytest.fixture
def slider(tmp_path):
    lift = joint("lift", "prismatic", "base", "car", axis="0 0 1", limits=(-0.1, 0.2))
    return write(tmp_path, link("base"), link("car", mass=2), lift)


@pytest.fixture
def slow_slider(slider):
    slider.write_text(slider.read_text().replace('velocity="100"', 'velocity="0.1"'))
    return slider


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
    sim, robot = load(slider, joints={"lift": {"passive": True, "spring": spring}})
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
