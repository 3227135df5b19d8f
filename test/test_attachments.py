"""Soft bodies that the world, a body or a link holds."""

import numpy as np
import pytest
from pytest import approx

from contactsim import SceneError, Simulation
from reference import scenes
from reference.scenes import G

TOP = {"to": "world", "box": [1, 1, 0.001], "position": [0, 0, 0.05]}


def test_hanging_bar_stretches_under_its_weight():
    bar = {"box": [0.02, 0.02, 0.1], "cell_size": 0.01, "young": 1e6, "poisson": 0, "attach": TOP}
    sim = Simulation({"timestep": 0.01, "soft_bodies": {"bar": bar}})
    bar = sim.soft_bodies["bar"]
    rest = bar.vertices[:, 2]
    sim.step(50)
    sag = rest - bar.vertices[:, 2]
    assert sag[rest > 0.049] == approx(0, abs=1e-9)
    assert sag[rest < -0.049].mean() == approx(1000 * G * 0.1**2 / 2e6, rel=0.01)


def test_body_hangs_from_a_soft_bar_until_it_is_removed():
    weight = {"box": [0.02] * 3, "mass": 0.1, "position": [0, 0, -0.06]}
    bar = {"box": [0.02, 0.02, 0.1], "cell_size": 0.02, "young": 1e6, "poisson": 0, "density": 1}
    scene = {"timestep": 0.01, "bodies": {"weight": weight}}
    sim = Simulation(scene | {"soft_bodies": {"bar": bar | {"attach": [TOP, "weight"]}}})
    sim.step(100)
    assert -0.06 - sim.bodies["weight"].position[2] == approx(0.1 * G * 0.1 / 400, rel=0.01)
    sim.remove("weight")
    sim.add_body("weight", **weight | {"position": [1, 0, 0]})
    sim.step(50)
    assert sim.soft_bodies["bar"].vertices[:, 2].min() == approx(-0.05, abs=1e-6)


def test_free_body_and_its_pad_keep_their_momentum_and_stay_together():
    core = {"box": [0.04] * 3, "velocity": [1, 0, 0], "angular_velocity": [0, 2, 9]}
    pad = {"box": [0.02, 0.04, 0.04], "cell_size": 0.02, "mount": "core", "position": [0.03, 0, 0]}
    sim = Simulation({"gravity": [0, 0, 0], "bodies": {"core": core}, "soft_bodies": {"pad": pad}})
    sim.step(500)
    core, pad = sim.bodies["core"], sim.soft_bodies["pad"]
    assert core.mass * core.velocity + pad.mass * pad.velocity == approx(
        [core.mass, 0, 0], abs=5e-5
    )
    assert np.linalg.norm(pad.vertices - core.position, axis=1).min() == approx(0.02, abs=1e-6)


def pad_on(finger, side):
    place = {"mount": f"arm/{finger}", "position": [0, -side * 0.002, 0.06]}
    return {"box": [0.03, 0.004, 0.03], "cell_size": 0.006, "young": 2e5, "damping": 0.01} | place


def padded_grasp():
    scene = scenes.tomato_scene(0.005)
    scene["robots"]["arm"]["joints"]["gripper"]["position"] = 0.0141
    place = Simulation(scene).robots["arm"].link_pose("grasp_point").position
    scene["soft_bodies"] = {"left": pad_on("left_finger", 1), "right": pad_on("right_finger", -1)}
    scene["bodies"] = {"cube": {"box": [0.02] * 3, "mass": 0.2, "position": place}}
    scene["sensors"]["touch"] = {
        "tactile": "arm/left_finger",
        "size": [0.03, 0.03],
        "position": [0, 0, 0.06],
        "rpy": [np.pi / 2, 0, 0],
    }
    scene["script"] = [{"duration": 0.75}, {"duration": 0.7, "position": {"arm/shoulder_pan": 0.6}}]
    sim = Simulation(scene)
    sim.robots["arm"].command(effort={"gripper": -12})
    sim.step(150)
    return sim


def test_wrist_feels_the_pads_and_what_they_hold():
    sim = padded_grasp()
    arm, cube = sim.robots["arm"], sim.bodies["cube"]
    pads, hand = sum(pad.mass for pad in sim.soft_bodies.values()), 0.15 + 0.6 + 0.12
    assert {pair[0] for pair in sim.contacts.pairs if "cube" in pair} == {"left", "right"}
    assert np.linalg.norm(sim.sensors["wrist"].force) == approx((hand + pads + 0.2) * G, rel=1e-3)
    assert sim.contact_wrench("arm", "cube").force == approx([0, 0, -0.2 * G], abs=2e-3)
    touch = sim.sensors["touch"]
    assert touch.pressure.sum() * touch.cell_area == approx(6, rel=1e-3)
    held = arm.link_pose("grasp_point").position - cube.position
    for _ in range(200):
        sim.step()
        assert sim.stats.converged
    assert (arm.link_pose("grasp_point").position - cube.position)[2] == approx(held[2], abs=1e-5)


def test_pad_added_later_goes_where_its_link_is_now():
    sim = Simulation(scenes.tomato_scene(0.01) | {"soft_bodies": {}})
    sim.robots["arm"].command(position={"shoulder_pan": 1})
    sim.step(150)
    before = sim.sensors["wrist"].force
    pad = sim.add_soft_body("pad", **pad_on("left_finger", 1))
    sim.step(50)
    finger = sim.robots["arm"].link_pose("left_finger").position
    assert np.linalg.norm(pad.position - finger) == approx(0.06, abs=1e-4)
    assert np.linalg.norm(sim.sensors["wrist"].force - before) == approx(pad.mass * G, rel=0.01)


def test_pinned_body_still_collides_with_what_holds_it():
    end = {"to": "world", "box": [0.001, 1, 1], "position": [-0.1, 0, 0]}
    rope = {"box": [0.2, 0.01, 0.01], "cell_size": 0.01, "position": [0, 0, 0.03], "attach": end}
    sim = Simulation({"timestep": 0.005, "ground": {}, "soft_bodies": {"rope": rope}})
    sim.step(100)
    assert sim.soft_bodies["rope"].vertices[:, 2].min() == approx(0, abs=2e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mount": "hand"}, "mount: unknown link or body 'hand'; choose from: world, cube"),
        ({"attach": "cube"}, "attach: no vertex touches cube"),
        ({"attach": {"to": "world", "sphere": 0.1, "position": [1, 0, 0]}}, "no vertex lies in"),
        ({"attach": {"box": [1, 1, 1]}}, "'to' is missing"),
        ({"attach": {"to": "cube", "along": [0, 0, 0]}}, "along needs a direction"),
    ],
)
def test_wrong_attachment_is_named(keys, message):
    bodies = {"cube": {"box": [0.1] * 3, "position": [1, 1, 1]}}
    with pytest.raises(SceneError, match=message):
        Simulation({"bodies": bodies, "soft_bodies": {"pad": {"box": [0.01] * 3, **keys}}})
