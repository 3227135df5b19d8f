"""Robots as their makers publish them, the examples that use them, and what gets repaired."""

import logging

import allegro_mug
import numpy as np
import panda_soft_ball
import pytest
import trimesh
from pytest import approx

from reference.example_robots import hold, urdf_files
from reference.urdfs import joint, link, load, write


@pytest.mark.parametrize(
    "name",
    [
        "panda_description/panda",
        "allegro_hand_description/allegro_left_hand",
        "human_description/human",
        "romeo_description/romeo_laas_small",
    ],
)
def test_robot_holds_its_pose(name):
    run = hold(urdf_files()[name])
    assert run.outcome == "holds" and run.unconverged == 0


def test_panda_picks_up_a_soft_ball():
    outcome = panda_soft_ball.grasp(urdf_files()["panda_description/panda"], seconds=2)
    assert outcome.slip < 1e-4 and abs(outcome.weight_error) < 0.01


def test_allegro_hand_holds_a_cup(tmp_path):
    outline = [[0, 0], [0.04, 0], [0.044, 0.08], [0.041, 0.08], [0.037, 0.004], [0, 0.004]]
    cup = trimesh.creation.revolve(np.array(outline), sections=48)
    cup.apply_translation([*allegro_mug.AXIS, 0]).export(tmp_path / "cup.stl")
    hand = urdf_files()["allegro_hand_description/allegro_right_hand"]
    outcome = allegro_mug.grasp(hand, tmp_path / "cup.stl", seconds=2)
    assert outcome.slip < 1e-4 and abs(outcome.weight_error) < 0.01 and outcome.unconverged == 0


def finger(folder, mimic, limits=(0, 2), *more):
    return write(
        folder,
        *map(link, ("palm", "first", "second")),
        joint("left_base", "revolute", "palm", "first", limits=(0, 1)),
        joint("left_tip", "revolute", "first", "second", limits=limits, more=f"<mimic {mimic}/>"),
        *more,
    )


@pytest.mark.parametrize(
    ("mimic", "limits", "start", "end", "note"),
    [
        ('joint="base"', (0, 2), 0, 0.5, "so it mimics 'left_base'"),
        ('joint="left_base" multiplier="-1"', (0, 2), 0, -0.5, "would lock 'left_base'"),
        ('joint="left_base" offset="-0.2"', (0, 2), 0.2, 0.3, "'left_base' starts at 0.2"),
    ],
)
def test_mimic_joint_is_repaired_and_said_so(tmp_path, caplog, mimic, limits, start, end, note):
    caplog.set_level(logging.INFO)
    sim, robot = load(finger(tmp_path, mimic, limits))
    assert robot.position["left_base"] == approx(start) and note in caplog.text
    robot.command(position={"left_base": 0.5})
    sim.step(1000)
    assert robot.position["left_tip"] == approx(end, abs=1e-3)


def test_ros2_control_interfaces_are_read(tmp_path):
    block = """<ros2_control name="hand"><joint name="left_base">
        <command_interface name="position"/><command_interface name="effort"/>
        <state_interface name="position"><param name="initial_value">0.4</param></state_interface>
        </joint></ros2_control>"""
    _, robot = load(finger(tmp_path, 'joint="left_base"', (0, 2), block))
    assert robot.command_interfaces == {"left_base": ("position", "effort")}
    assert robot.position == {"left_base": 0.4, "left_tip": 0.4}


def test_missing_visual_and_weak_drive_are_warnings(tmp_path, caplog):
    visual = '<visual><geometry><mesh filename="package://gone/a.dae"/></geometry></visual></link>'
    heavy = link("boom", mass=10, centre="1 0 0").replace("</link>", visual)
    load(write(tmp_path, link("base"), heavy, joint("lift", "revolute", "base", "boom")))
    assert "1 visuals cannot be shown; the first is of link 'boom'" in caplog.text
    assert "'robot/lift' will sag: its load is 98.1, and its effort limit 50" in caplog.text


def test_drive_overcomes_heavy_dry_friction(tmp_path):
    stiff = joint("turn", "revolute", "base", "knob", more='<dynamics friction="40"/>')
    sim, robot = load(write(tmp_path, link("base"), link("knob"), stiff))
    robot.command(velocity={"turn": 1})
    sim.step(200)
    assert robot.velocity["turn"] == approx(1, rel=0.05)
