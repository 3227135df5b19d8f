"""The node in a control loop: lock-step, diagnostics, displays, and where its robot comes from."""

import json
import math
import random
import subprocess
import sys
import time

import numpy as np
import pytest
from pytest import approx

from reference import scenes

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from contactsim import Simulation
from contactsim.ros.outputs import LATCHED
from contactsim.solvers.saved import load_problem
from reference.ros_peer import NODE, running, seconds

pytestmark = pytest.mark.usefixtures("compiled")
SPINNER = scenes.DATA / "continuous_turns.urdf"


def answers(states):
    return [state for state in states if seconds(state.header.stamp) > 0]


def test_lockstep_is_the_same_however_late_the_controller_is(tmp_path):
    def control(position):
        return 0.05 * (1 - position)

    sim, expected = Simulation(SPINNER), []
    for _ in range(150):
        sim.robots["robot"].command(effort={"spin": control(sim.robots["robot"].position["spin"])})
        sim.step(3)
        expected.append(sim.robots["robot"].position["spin"])
    with running(
        [*NODE, SPINNER, "--mode", "lockstep", "--control-period", 0.003], tmp_path
    ) as peer:
        states, publisher = (
            peer.listen(JointState, "joint_states"),
            peer.publisher(JointState, "joint_commands"),
        )
        peer.wait_for(lambda: len(states) > 3)  # the start is repeated
        for count, pause in enumerate(random.Random(0).choices([0, 0, 0.002, 0.03], k=150), 1):
            time.sleep(pause)
            publisher.publish(JointState(name=["spin"], effort=[control(states[-1].position[0])]))
            peer.wait_for(lambda count=count: len(answers(states)) == count)
        assert [state.position[0] for state in answers(states)] == expected


def test_lockstep_answers_each_of_a_burst_once_even_if_malformed(tmp_path):
    with running([*NODE, SPINNER, "--mode", "lockstep"], tmp_path) as peer:
        states = peer.listen(JointState, "joint_states", 1000)
        publisher = peer.publisher(JointState, "joint_commands", 1000)
        efforts = [math.inf if i == 200 else 1e-4 * i for i in range(500)]
        for effort in efforts:
            publisher.publish(JointState(name=["spin"], effort=[effort]))
        peer.wait_for(lambda: len(answers(states)) == 500)
        peer.call("pause", pause=False)
        efforts[200] = efforts[199]
        assert [state.effort[0] for state in answers(states)] == approx(efforts)
        assert [seconds(s.header.stamp) for s in answers(states)] == approx(
            np.arange(1, 501) / 1000
        )


def test_lockstep_waits_for_all_the_robots_named(tmp_path):
    scene = scenes.saved(tmp_path, {"robots": {name: {"urdf": str(SPINNER)} for name in "ab"}})
    with running(
        [*NODE, scene, "--mode", "lockstep", "--lockstep-robots", "a,b"], tmp_path
    ) as peer:
        states = {name: peer.listen(JointState, f"{name}/joint_states") for name in "ab"}
        for name, efforts in (("a", [0.1, 0.2]), ("b", [0.3, 0.4])):
            assert not answers(states["a"])
            for effort in efforts:
                peer.publisher(JointState, f"{name}/joint_commands").publish(
                    JointState(name=["spin"], effort=[effort])
                )
        peer.wait_for(lambda: all(len(answers(each)) == 2 for each in states.values()))
        assert [s.effort[0] for name in "ab" for s in answers(states[name])] == approx(
            [0.1, 0.2, 0.3, 0.4]
        )


def test_overruns_and_the_watchdog_are_in_the_diagnostics(tmp_path):
    with running([*NODE, SPINNER, "--speed", 1e4, "--watchdog", 5, "--cpu", 0], tmp_path) as peer:
        states, reports = (
            peer.listen(JointState, "joint_states"),
            peer.listen(DiagnosticArray, "diagnostics"),
        )
        peer.command("joint_commands", name=["spin"], velocity=[1.0])
        peer.wait_for(lambda: states[-1].position[0] > 1)
        peer.fall_silent()
        peer.wait_for(
            lambda: (
                "watchdog" in reports[-1].status[1].message and abs(states[-1].velocity[0]) < 1e-6
            )
        )
        peer.wait_for(lambda: len(reports) > 1)
        status = reports[-1].status[0]
        values = {each.key: float(each.value) for each in status.values}
        assert status.level == DiagnosticStatus.WARN and values["overruns"] == values["ticks"] > 0
        assert values["real_time_factor"] > 0 and values["step_time_p50"] <= values["step_time_p99"]


def test_node_warns_of_what_turns_too_fast_for_its_steps(tmp_path):
    top = "{box: [1, 1, 1], angular_velocity: [0, 0, 100]}"
    (tmp_path / "top.yaml").write_text(f"timestep: 0.01\nbodies: {{top: {top}}}")
    with running([*NODE, tmp_path / "top.yaml", "--mode", "fast"], tmp_path) as peer:
        reports = peer.listen(DiagnosticArray, "diagnostics")
        peer.wait_for(lambda: reports and "turns too fast" in reports[-1].status[0].message)
        assert reports[-1].status[0].level == DiagnosticStatus.WARN


def test_node_tells_of_steps_that_do_not_converge_and_pauses_at_one_that_fails(tmp_path):
    scene = scenes.heavy_stack() | {"solver": {"max_iterations": 5, "tolerance": 1e-30}}
    scene["bodies"]["speck"] = {"sphere": 1e-3, "position": [5, 0, 1]}
    (tmp_path / "scene.yaml").write_text(json.dumps(scene))
    problem = tmp_path / "step.npz"
    with running([*NODE, tmp_path / "scene.yaml", "--save-problem", problem], tmp_path) as peer:
        reports, shove = peer.listen(DiagnosticArray, "diagnostics"), WrenchStamped()
        peer.wait_for(lambda: "unconverged" in reports[-1].status[0].message)
        assert abs(load_problem(problem).momentum).max() < 1e6
        shove.wrench.force.z = 1e12
        peer.send("applied_wrenches/speck", shove)
        peer.wait_for(lambda: reports[-1].status[0].level == DiagnosticStatus.ERROR)
        peer.send("applied_wrenches/speck", WrenchStamped())  # a late shove would outlast the reset
        assert "no finite solution" in reports[-1].status[0].message
        assert abs(load_problem(problem).momentum).max() > 1e6
        peer.wait_for_log("paused: the step from")
        peer.call("reset")
        peer.call("step")


def test_displays_and_a_slow_sensor(tmp_path):
    scene = scenes.tomato_scene(0.008)
    scene["bodies"] = {
        "pill": {
            "capsule": [0.02, 0.1],
            "mass": 1,
            "position": [0, 1, 0.02],
            "rpy": [math.pi / 2, 0, 0],
        }
    }
    scene["sensors"]["wrist"]["rate"] = 25
    with running([*NODE, scenes.saved(tmp_path, scene)], tmp_path) as peer:
        wrist, markers = (
            peer.listen(WrenchStamped, "wrist/wrench", 100),
            peer.listen(MarkerArray, "markers"),
        )
        clouds = peer.listen(PointCloud2, "contacts/points")
        parts = json.loads(peer.listen(String, "contacts/parts", LATCHED)[-1].data)
        peer.wait_for_time(wrist, 1.0)
        assert np.diff([seconds(each.header.stamp) for each in wrist[-5:]]) == approx(0.04)

        fields = [(f.name, "<f4" if f.datatype == f.FLOAT32 else "<u4") for f in clouds[-1].fields]
        points = np.frombuffer(clouds[-1].data, fields)
        pill = points[points["part_a"] == parts.index("pill")]
        assert sorted(pill["y"]) == approx([0.95, 1.05]) and pill["force_z"].sum() == approx(9.81)
        assert pill["sticking"].all() and set(pill["part_b"]) == {parts.index("ground")}

        shown = [marker for marker in markers[-1].markers if marker.action == Marker.ADD]
        assert [m.pose.position.y for m in shown if m.ns == "pill"] == approx([1, 1.05, 0.95])
        (tomato,) = (
            np.array([[p.x, p.y, p.z] for p in m.points]) for m in shown if m.ns == "tomato"
        )
        assert np.linalg.det(tomato.reshape(-1, 3, 3)).sum() / 6 == approx(
            4 / 3 * math.pi * 0.03**3, rel=0.01
        )
        assert (
            sum(m.type == Marker.ARROW for m in shown) == 2 and seconds(shown[0].header.stamp) > 0.5
        )


def test_robot_from_a_topic_and_from_a_parameter(tmp_path):
    with running([*NODE, "robot_description"], tmp_path) as peer:
        peer.publisher(String, "robot_description", LATCHED).publish(
            String(data=SPINNER.read_text())
        )
        assert peer.listen(JointState, "joint_states")[0].name == ["spin"]
    file = scenes.saved(
        tmp_path, {"/**": {"ros__parameters": {"robot_description": SPINNER.read_text()}}}
    )
    code = "from contactsim.cli.main import node_main; node_main()"
    with running(
        [sys.executable, "-c", code, "--ros-args", "--params-file", file], tmp_path
    ) as peer:
        assert peer.listen(JointState, "joint_states")[0].name == ["spin"]


def test_admittance_example_presses_with_five_newtons(tmp_path):
    example = scenes.DATA.parents[1] / "examples" / "admittance.py"
    with running([*NODE, "press"], tmp_path) as peer:
        finger = peer.listen(WrenchStamped, "contacts/arm/left_finger/wrench")
        other = peer.listen(WrenchStamped, "contacts/arm/right_finger/wrench")
        with subprocess.Popen(
            [sys.executable, example, *peer.remaps, "--disable-external-lib-logs"]
        ) as controller:
            try:
                peer.wait_for(lambda: finger[-1].wrench.force.z > 1)
                peer.wait_for_time(finger, 2.5)
            finally:
                controller.terminate()
        forces = [[each.wrench.force.z for each in side[-200:]] for side in (finger, other)]
        assert np.sum(forces, axis=0) == approx(5, rel=0.02)
