"""The commands, each in a process of its own."""

import importlib.util
import re
import subprocess
import sys
import xml.etree.ElementTree as ET

import meshio
import pytest
from pytest import approx

from contactsim import Simulation
from contactsim.control.weighing import Outcome
from reference import scenes

pytestmark = pytest.mark.usefixtures("compiled")
needs_ros = pytest.mark.skipif(not importlib.util.find_spec("rclpy"), reason="no rclpy")
TOMATO_WEIGHT = 1000 * 4 / 3 * 3.141593 * 0.03**3 * 9.81


def contactsim(*arguments):
    command = [sys.executable, "-m", "contactsim", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@needs_ros
def test_demo_weighs_the_tomato_over_ros():
    result = contactsim("demo")
    assert result.returncode == 0, result.stdout + result.stderr
    figures = {
        name: float(value)
        for name, value in re.findall(r"^([a-z -]+?)  +([\d.]+)", result.stdout, re.M)
    }
    for name in ("true weight", "wrist sensor", "scale"):
        assert figures[name] == approx(TOMATO_WEIGHT, rel=0.01)
    assert figures["grip force"] == approx(4, rel=0.01)
    assert figures["slip while carried"] < 0.1
    assert "real-time factor" in figures


def test_demo_task_converges_at_every_step_and_slides_at_no_contact():
    sim, slips = Simulation("tomato"), []

    def watch(stage):
        assert sim.stats.converged
        assert sim.stats.penetration < 5e-5
        if stage == "carry":
            slips.append(sim.contacts.slip.max())

    assert scenes.weigh_tomato(sim, watch).failures(TOMATO_WEIGHT) == []
    assert slips[-1] - slips[0] < 1e-5
    assert set(sim.contacts.pairs) == {("tomato", "scale/platter")}


def test_demo_knows_a_failure():
    assert len(Outcome(1.02, 1.0, 4.0, 2e-4).failures(1.0)) == 2
    assert len(Outcome().failures(1.0)) == 3


def test_run_takes_a_bare_urdf():
    result = contactsim("run", scenes.DATA / "ft_fixed_joint.urdf", "--duration", 0.5)
    assert result.returncode == 0
    assert "Simulated 0.5 s" in result.stdout
    assert "robot/ft: force 14.715" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "gone.yaml"], "no such file: gone.yaml"),
        (["run", "tomato", "--duration", "-1"], "--duration"),
        (["run", "tomato", "--device", "tpu"], "choose from: cpu, cuda"),
        pytest.param(["node", "gone.yaml"], "no such file", marks=needs_ros),
        pytest.param(["node", "tomato", "--mode", "slow"], "realtime, fast", marks=needs_ros),
        pytest.param(["demo", "--mode", "slow"], "realtime, fast", marks=needs_ros),
    ],
)
def test_mistake_is_one_line_and_status_2(arguments, message):
    result = contactsim(*arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr


def test_cuda_without_a_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = contactsim("run", "tomato", "--device", "cuda")
    assert result.returncode == 2
    assert re.fullmatch(r"error: device 'cuda' .*GPU.*\n", result.stderr)


def test_check_reports_the_tree_repairs_and_ignored_tags(tmp_path):
    text = (
        (scenes.DATA / "ft_fixed_joint.urdf")
        .read_text()
        .replace('lower="-2" upper="2"', 'lower="2" upper="-2"')
    )
    path = tmp_path / "robot.urdf"
    path.write_text(text.replace("</robot>", "<transmission/><gazebo><plugin/></gazebo></robot>"))
    result = contactsim("check", path)
    assert (result.returncode, result.stderr) == (0, "")
    for line in (
        "robot robot: 2.5 kg, 1 moving joints",
        "    arm: 1 kg, box 0.16 x 0.03 x 0.03; on revolute joint pitch, -2 to 2",
        "  ignored tags: gazebo/plugin, transmission",
        "sensor robot/ft: force and torque, in the axes of robot/sensor_body",
        "  joint 'pitch': its limits were the wrong way round",
    ):
        assert line in result.stdout.splitlines()


def test_run_plays_the_script_and_writes_a_series_for_paraview(tmp_path):
    ball = {"sphere": 0.03, "cell_size": 0.02, "regions": {"all": {}}}
    script = [{"duration": 0.2, "pressure": {"ball/all": 1e4}}]
    scene = scenes.saved(
        tmp_path, {"timestep": 0.01, "soft_bodies": {"ball": ball}, "script": script}
    )
    result = contactsim("run", scene, "--vtk", tmp_path / "out")
    assert "Simulated 0.2 s" in result.stdout and "ball: peak stress" in result.stdout, (
        result.stderr
    )
    frames = ET.parse(tmp_path / "out" / "scene.pvd").findall(".//DataSet")
    assert [frames[0].get("timestep"), frames[-1].get("timestep"), len(frames)] == ["0", "0.2", 7]
    assert meshio.read(tmp_path / "out" / frames[-1].get("file")).cell_data["pressure"][
        0
    ] == approx(1e4)
    again = contactsim("run", scene, "--vtk", tmp_path / "out")
    assert again.returncode == 2 and "exists already" in again.stderr
