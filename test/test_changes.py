"""Objects added and removed while running, and wrenches applied from outside."""

import pickle

import numpy as np
import pytest
from pytest import approx

from contactsim import SceneError, Simulation
from reference.scenes import DATA, G, cube_on_ground, lift_until, pinch, soft_pinch, soft_squeeze
from reference.urdfs import load

WEIGHTLESS = {"gravity": [0, 0, 0]}


def test_added_body_lands_and_its_removal_is_felt():
    sim = Simulation(cube_on_ground(0.5))
    cube = sim.bodies["cube"]
    sim.step(50)
    lid = sim.add_body("lid", box=[0.1, 0.1, 0.02], mass=2, position=[0, 0, 0.15])
    sim.step(300)
    assert lid.position[2] == approx(0.11, abs=1e-6) and sim.time == approx(0.35)
    assert sim.contact_wrench("ground").force[2] == approx(-3 * G)
    sim.remove("cube")
    sim.step(300)
    assert lid.position[2] == approx(0.01, abs=1e-6) and list(sim.bodies) == ["lid"]
    assert sim.contact_wrench("ground").force[2] == approx(-2 * G)
    with pytest.raises(SceneError, match="unknown body 'cube'"):
        _ = cube.position


@pytest.mark.parametrize(
    ("scene", "squeeze"), [(pinch, 5), (lambda: soft_pinch(384), soft_squeeze)]
)
def test_grasp_goes_on_undisturbed(scene, squeeze):
    plain, changed = Simulation(scene()), Simulation(scene())
    for time, change in (
        (0.7, lambda: changed.add_body("ball_2", sphere=0.1, position=[1, 0, 0])),
        (
            0.8,
            lambda: changed.add_soft_body(
                "jelly", box=[0.1] * 3, cell_size=0.05, position=[2, 0, 0]
            ),
        ),
        (0.9, lambda: changed.remove("ball_2")),
        (1.0, lambda: changed.remove("jelly")),
        (1.1, lambda: None),
    ):
        for sim in (plain, changed):
            lift_until(sim, time, squeeze)
        change()
        for ours, theirs in zip(
            *(s.contact_wrench("hand/left_finger") for s in (changed, plain)), strict=True
        ):
            assert ours == approx(theirs, abs=5e-3)
        for name, held in (plain.bodies | plain.soft_bodies).items():
            assert (changed.bodies | changed.soft_bodies)[name].position == approx(
                held.position, abs=1e-6
            )


def test_snapshots_and_reset_bring_their_objects_back():
    sim = Simulation(cube_on_ground(0.5))
    sim.add_body("ball", sphere=0.03, position=[0.03, 0, 0.2], velocity=[0.3, 0, 0])
    sim.apply_wrench("ball", force=[0, 0.01, 0], duration=0.2)
    sim.step(100)
    saved = pickle.loads(pickle.dumps(sim.snapshot()))
    sim.step(200)
    expected = sim.bodies["ball"].position
    sim.reset()
    assert list(sim.bodies) == list(sim.scene.bodies) == ["cube"]
    sim.restore(saved)
    sim.step(200)
    assert sim.bodies["ball"].position.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sim: sim.add_body("cube", sphere=1), "two things are named 'cube'"),
        (lambda sim: sim.add_body("b", sphere=-1), "bodies.b.sphere"),
        (lambda sim: sim.add_body("b", mesh="gone.stl"), "no such file"),
        (
            lambda sim: sim.add_body("b", shapes=[{"sphere": 1}, {"ball": 1}]),
            "b.shapes.1: unknown key",
        ),
        (lambda sim: sim.add({"robots": {}}), "choose from: bodies, soft_bodies"),
        (lambda sim: sim.remove("ground"), "choose from: cube"),
        (lambda sim: sim.apply_wrench("cub"), "choose from: cube"),
        (lambda sim: sim.apply_wrench("cube", [1, 2]), "3 finite numbers"),
        (lambda sim: sim.apply_wrench("cube", [9, 9, 99], duration=-1), "cannot last"),
    ],
)
def test_bad_change_changes_nothing(change, message):
    sim = Simulation(cube_on_ground(0.5))
    with pytest.raises(SceneError, match=message):
        change(sim)
    sim.step(10)
    assert list(sim.bodies) == ["cube"] and sim.contact_wrench("cube").force == approx([0, 0, G])


def test_wrench_gives_its_impulse_even_within_a_step():
    brick = {"mesh": DATA / "brick_mm.stl", "scale": 0.001, "mass": 2, "inertia": [0.1] * 3}
    sim = Simulation({**WEIGHTLESS, "bodies": {"brick": brick}})
    sim.apply_wrench("brick", force=[4, 0, 0], duration=0.0105)
    sim.step(20)
    assert sim.bodies["brick"].velocity == approx([0.021, 0, 0])
    sim.reset()
    sim.apply_wrench("brick", [4, 0, 0], [1, 0, 0], point=[0.03, 0.12, 0.01], duration=0.001)
    sim.step(5)
    assert sim.bodies["brick"].angular_velocity == approx([0.01, 0, -0.004])


def test_push_slides_a_cube_only_past_its_friction():
    sim = Simulation(cube_on_ground(0.5))
    sim.apply_wrench("cube", force=[0.49 * G, 0, 0])
    sim.step(100)
    assert sim.bodies["cube"].position[0] == approx(0, abs=1e-9)
    sim.apply_wrench("cube", force=[0.6 * G, 0, 0])
    sim.step(100)
    assert sim.bodies["cube"].velocity[0] == approx(0.01 * G)


def test_sensor_and_drive_feel_a_push_on_a_link():
    sim, robot = load("ft_fixed_joint", WEIGHTLESS)
    sim.apply_wrench("robot/tool", force=[0, 0, -10])
    sim.step(1000)
    assert np.ravel(sim.sensors["robot/ft"].read()) == approx([10, 0, 0, 0, 1, 0], abs=0.01)
    assert robot.effort["pitch"] == approx(-3, rel=1e-3)


def test_soft_body_takes_a_wrench_as_a_whole():
    sim = Simulation(
        {**WEIGHTLESS, "soft_bodies": {"block": {"box": [0.1] * 3, "position": [1, 2, 3]}}}
    )
    sim.apply_wrench("block", force=[1, 0, 0], torque=[0, 0, 0.01])
    sim.step(100)
    block = sim.soft_bodies["block"]
    assert block.velocity == approx([0.1, 0, 0], abs=1e-4) and block.volume == approx(
        1e-3, rel=1e-4
    )
    assert 2 * block.quaternion[2] == approx(0.01 / (0.01 / 6) * 0.1**2 / 2, rel=0.06)  # lumped
