"""The gallery's scenes, and the scripts that drive them."""

import numpy as np
import pytest
from pytest import approx

from contactsim import SceneError, Simulation
from reference import gallery


@pytest.mark.parametrize("name", gallery.GALLERY)
def test_scene_shows_what_it_should_at_default_settings(name):
    assert "solver" not in gallery.bundled(name)
    figures = gallery.GALLERY[name](gallery.step_for, full=False)
    assert [figure for figure in figures if not figure.value < figure.bound] == []


def least_friction(thickness, blocks):
    """Of a half-round arch of unit radius, by statics: each joint's force stays in the stone."""
    angles = np.pi / blocks * np.arange(blocks // 2 + 1)  # of the joints, from the crown
    lever = (1 + thickness**2 / 12) * np.sin(np.pi / blocks / 2) / (np.pi / blocks / 2)
    moments = np.r_[0, np.cumsum(lever * np.sin(angles[1:] - np.pi / blocks / 2))]
    weights = np.arange(len(angles))
    thrust, height = np.meshgrid(
        np.linspace(1, 6, 2000), 1 + thickness * np.linspace(-0.5, 0.5, 200)
    )
    thrust, height = thrust.reshape(-1, 1), height.reshape(-1, 1)
    normal = thrust * np.cos(angles) + weights * np.sin(angles)
    shear = thrust * np.sin(angles) - weights * np.cos(angles)
    inside = (np.abs((thrust * height + moments) / normal - 1) <= thickness / 2).all(axis=1)
    return (np.abs(shear) / normal).max(axis=1)[inside].min()


@pytest.mark.parametrize(("share", "stands"), [(0.9, False), (1.3, True)])
def test_arch_needs_the_friction_that_statics_says(share, stands):
    sim = Simulation(gallery.arch_with(share * least_friction(0.25, 20)))
    sim.step(250)
    assert (gallery.keystones(sim)[:, 2].max() > 0.99) == stands


def test_script_is_followed_and_comes_back_with_a_snapshot():
    scene = gallery.bundled("hand_ball") | {"soft_bodies": {}}
    moves = [{"duration": 0.4}, {"duration": 0.8, "position": {"lift/lift": 0.1}}]
    sim = Simulation(scene | {"script": moves})
    sim.step(100)
    saved, lift = sim.snapshot(), sim.robots["lift"]
    assert (sim.script_duration, lift.position["lift"]) == approx((1.2, 0.05), abs=1e-3)
    sim.step(100)
    end = lift.position["lift"]
    sim.restore(saved)
    sim.step(100)
    assert lift.position["lift"] == end == approx(0.1, abs=1e-3)
    lift.command(position={"lift": 0.2})
    sim.step(100)
    assert lift.position["lift"] == approx(0.2, abs=1e-3)


@pytest.mark.parametrize(
    ("move", "message"),
    [
        ({"position": {"lift": 1}}, "script.0.position: unknown driven joint 'lift'; .*lift/lift"),
        ({"pressure": {"ball/core": 1}}, "script.0.pressure: unknown region 'ball/core'"),
        ({"duration": -1}, "script.0.duration"),
    ],
)
def test_wrong_move_is_named(move, message):
    with pytest.raises(SceneError, match=message):
        Simulation(gallery.bundled("hand_ball") | {"script": [{"duration": 1} | move]})
