"""A `Simulation` is one world of a `Batch`, bit for bit, and each has all that the other has."""

import copy

import numpy as np
import pytest
from pytest import approx

from contactsim import Batch, SceneError, Simulation
from contactsim.solvers.methods import METHODS
from reference import scenes

NOISY = {"wrist": {"force_torque": "hand/lift", "noise": 0.1, "delay": 0.02}}


def late_and_noisy():
    scene = scenes.soft_sphere_pinch(3) | {"sensors": NOISY}
    scene["robots"]["hand"] |= {"command_delay": 0.02, "command_dropout": 0.3}
    return scene


def squeeze(each, steps):
    for step in range(steps):
        each.robots["hand"].command({"lift": 1e-4 * step}, effort={"left": 3, "right": 3})
        each.step()


def readings(each):
    hand, ball = each.robots["hand"], each.soft_bodies["ball"]
    poses = *hand.link_pose("left_finger"), ball.position, ball.quaternion, ball.vertices
    forces = *each.contact_wrench("ball"), *each.contact_wrench("ball", "hand")
    return *poses, *forces, ball.stress, ball.peak_stress, each.sensors["wrist"].force


def assert_same(sim, batch, world):
    for one, many in zip(readings(sim), readings(batch), strict=True):
        np.testing.assert_array_equal(one, many[world])


def test_sensors_stress_delays_and_parameters_give_the_same_bits():
    sim, batch = Simulation(late_and_noisy()), Batch(late_and_noisy(), 3)
    for each, where in ((sim, {}), (batch, {"worlds": 1})):
        each.set_mass("ball", 0.08, **where)
        each.set_mass("hand/palm", 2.0, **where)
        each.set_friction("hand", 0.9, **where)
        each.set_stiffness("ball", 6e4, **where)
        squeeze(each, 30)
    assert_same(sim, batch, 1)
    assert batch.soft_bodies["ball"].mass[1] == approx(0.08)
    assert batch.sensors["wrist"].force[0, 2] != approx(sim.sensors["wrist"].force[2], rel=0.1)


def test_snapshot_passes_between_them_with_what_was_set(tmp_path):
    sim, batch = Simulation(late_and_noisy()), Batch(late_and_noisy(), 2)
    sim.set_stiffness("ball", 6e4)
    squeeze(sim, 10)
    sim.save_snapshot(tmp_path / "now")
    batch.world(1).load_snapshot(tmp_path / "now")
    batch.restore(batch.snapshot()[::-1])
    for each in (sim, batch):
        squeeze(each, 10)
    assert_same(sim, batch, 0)
    assert batch.time == approx([0.2, 0.1])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_steps_both(method):
    sim, batch = Simulation(scenes.pinch(), method=method), Batch(scenes.pinch(), 2, method=method)
    for each in (sim, batch):
        squeeze(each, 20)
    assert batch.bodies["cube"].quaternion[1].tolist() == sim.bodies["cube"].quaternion.tolist()
    assert batch.robots["hand"].effort[1].tolist() == [*sim.robots["hand"].effort.values()]


def test_sensor_weighs_the_mass_that_was_set_and_a_reset_keeps_it():
    wrist = {"wrist": {"force_torque": "hand/lift"}}
    sim = Simulation({"robots": {"hand": scenes.gripper(0.04)}, "sensors": wrist})
    sim.set_mass("hand/palm", 1.8)
    sim.reset()
    sim.step(1000)
    assert sim.sensors["wrist"].force[2] == approx(-2 * scenes.G)


def test_objects_come_and_go_in_every_world_and_parameters_stay():
    batch = Batch(scenes.cube_on_ground(0.5), 2)
    batch.set_mass("cube", [2, 3])
    batch.add({"bodies": {"lid": {"box": [0.1, 0.1, 0.02], "mass": 1, "position": [0, 0, 0.11]}}})
    batch.reset(0)
    batch.step(10)
    assert batch.contact_wrench("ground").force[:, 2] == approx(-scenes.G * np.array([3, 4]))
    batch.reset()
    batch.step()
    assert batch.contact_wrench("ground").force[:, 2] == approx(-scenes.G * np.array([2, 3]))
    with pytest.raises(SceneError, match="unknown"):
        batch.bodies["lid"]


def test_seed_gives_each_world_noise_of_its_own():
    batch = Batch(late_and_noisy(), 2)
    batch.step(5)
    assert np.ptp(batch.sensors["wrist"].force, axis=0).max() == 0
    batch.seed(1)
    batch.step(5)
    assert np.ptp(batch.sensors["wrist"].force, axis=0).min() > 0


def test_deep_copy_goes_on_alone_with_the_same_bits():
    sim = Simulation(late_and_noisy())
    squeeze(sim, 5)
    twin = copy.deepcopy(sim)
    squeeze(twin, 5)
    assert (sim.time, twin.time) == approx((0.05, 0.1))
    squeeze(sim, 5)
    np.testing.assert_equal(readings(sim), readings(twin))
