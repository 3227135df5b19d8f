"""The Python interface's own promises."""

import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from contactsim import SceneError, Simulation
from reference import scenes


def everything(sim):
    things = [*sim.bodies.values(), *sim.soft_bodies.values()]
    joints = [list(robot.position.values()) for robot in sim.robots.values()]
    return np.concatenate(
        [[sim.time], sim.contacts.forces.ravel(), *joints, *(t.position for t in things)]
    )


def raining_cubes():
    cubes = {
        f"cube{i}": {
            "box": [0.1] * 3,
            "position": [0.2 * (i % 12), 0.01 * i, 0.06 + 0.01 * i],
            "rpy": [0, 0, i],
        }
        for i in range(30)
    }
    return {"timestep": 0.005, "ground": {}, "bodies": cubes}


@pytest.mark.parametrize("scene", ["tomato", raining_cubes()], ids=["soft", "growing"])
def test_restore_and_reset_repeat_bit_for_bit(scene):
    sim = Simulation(scene)
    sim.step(10)
    early, saved = everything(sim), sim.snapshot()

    def carry_on():
        if sim.robots:
            sim.robots["arm"].command(position={"shoulder_lift": 0.7})
        sim.step(80)
        return everything(sim)

    late = carry_on()
    for _ in range(2):
        sim.restore(saved)
        assert np.array_equal(everything(sim), early)
        assert np.array_equal(carry_on(), late)
    sim.reset()
    assert sim.time == 0
    sim.step(10)
    assert np.array_equal(everything(sim), early)


def test_snapshot_of_another_scene_is_refused():
    with pytest.raises(ValueError, match="another scene"):
        Simulation(scenes.pinch()).restore(Simulation(scenes.heavy_stack()).snapshot())


def test_arrays_do_not_change_under_the_user():
    scene = scenes.soft_pinch(384)
    scene["bodies"]["stone"] = {
        "sphere": 0.01,
        "position": [1, 0, 0],
        "angular_velocity": [1, 2, 3],
    }
    sim = Simulation(scene)
    sim.step()
    stone = sim.bodies["stone"]
    held = [stone.position, stone.quaternion, stone.velocity, sim.soft_bodies["ball"].vertices]
    held += [sim.contacts.points, sim.contacts.forces, *sim.robots["hand"].link_pose("palm")]
    copies = [array.copy() for array in held]
    sim.step(5)
    assert all(map(np.array_equal, held, copies))


def test_poses_are_current_after_a_step():
    sim = Simulation(scenes.pinch())
    hand = sim.robots["hand"]
    hand.command(velocity={"lift": 1})
    sim.step(20)
    assert hand.link_pose("palm").position[2] == hand.position["lift"] > 0.005
    assert hand.link_velocity("palm")[0][2] == hand.velocity["lift"]


@pytest.mark.parametrize(
    "bad",
    [
        {"effort": {"thumb": 1}},
        {"effort": {"left": math.nan}},
        {"velocity": {"left": math.inf}},
        {"max_effort": {"left": -1}},
    ],
)
def test_bad_command_changes_nothing(bad):
    sim = Simulation(scenes.pinch())
    with pytest.raises(SceneError):
        sim.robots["hand"].command(position={"lift": 0.5}, **bad)
    sim.step(100)
    assert sim.robots["hand"].position["lift"] == approx(0, abs=0.002)


@pytest.mark.parametrize(
    ("ask", "valid"),
    [
        (lambda sim: sim.robots["x"], "hand"),
        (lambda sim: sim.bodies["x"], "cube"),
        (lambda sim: sim.sensors["x"], "there are none"),
        (lambda sim: sim.robots["hand"].position["x"], "lift, left, right"),
        (lambda sim: sim.robots["hand"].link_pose("x"), "palm"),
        (lambda sim: sim.contact_wrench("cube", against="x"), "hand/left_finger"),
    ],
)
def test_unknown_name_lists_the_valid_ones(ask, valid):
    with pytest.raises(SceneError, match=f"unknown .*'x'.*{valid}"):
        ask(Simulation(scenes.pinch()))


@pytest.mark.parametrize(
    "scene", [{}, {"ground": None}, {"bodies": {"wall": {"box": [1, 1, 1], "fixed": True}}}]
)
def test_scene_in_which_nothing_moves(scene):
    sim = Simulation(scene)
    sim.step(3)
    assert (sim.time, len(sim.contacts)) == (0.003, 0)


def test_later_starts_compile_nothing(compiled):
    code = "from reference.scenes import *; Simulation(heavy_stack()).step()"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=scenes.DATA.parents[1], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
