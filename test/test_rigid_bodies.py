"""Free bodies, against closed forms and conservation laws."""

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from contactsim import Simulation
from reference.scenes import DATA, G


def test_tumbling_box_keeps_energy_and_angular_momentum():
    box = {"box": [0.1, 0.2, 0.3], "mass": 1, "angular_velocity": [0.5, 10, 0.5]}
    sim = Simulation({"timestep": 0.01, "gravity": [0, 0, 0], "bodies": {"box": box}})
    box, inertia, history = sim.bodies["box"], pin.Inertia.FromBox(1, 0.1, 0.2, 0.3).inertia, []
    for _ in range(2000):
        sim.step()
        spin = pin.Quaternion(box.quaternion).matrix().T @ box.angular_velocity
        history.append((spin @ inertia @ spin, np.linalg.norm(inertia @ spin), spin[1]))
    energy, momentum, flips = np.transpose(history)
    assert energy == approx(energy[0], rel=0.005)
    assert momentum == approx(momentum[0], rel=0.005)
    assert flips.min() < -9


@pytest.mark.parametrize(
    ("shape", "share"), [({"sphere": 0.05}, 5 / 7), ({"cylinder": [0.05, 0.1]}, 2 / 3)]
)
def test_rolling_down_a_slope(shape, share):
    body = {**shape, "position": [0, 0, 0.05], "rpy": [np.pi / 2, 0, 0]}
    sim = Simulation({"gravity": [2, 0, -G], "ground": {}, "bodies": {"body": body}})
    sim.step(1000)
    assert sim.bodies["body"].velocity == approx([2 * share, 0, 0], abs=1e-5)
    assert sim.bodies["body"].position[2] == approx(0.05, abs=1e-7)


def test_bounce_height_follows_restitution():
    ball = {"sphere": 0.02, "position": [0, 0, 0.52], "restitution": 0.6}
    sim = Simulation({"ground": {}, "bodies": {"ball": ball}})
    sim.step(330)
    heights = []
    for _ in range(3000):
        sim.step()
        heights.append(sim.bodies["ball"].position[2] - 0.02)
    assert max(heights) == approx(0.5 * 0.6**2, rel=0.02)
    assert heights[-1] == approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("own", "ground", "expected"), [(0.3, 0.8, 0.3), (None, 1.4, 1.4), (None, None, 1)]
)
def test_a_pairs_friction_is_the_smaller_of_those_stated(own, ground, expected):
    slab = {"box": [1, 1, 0.1], "position": [0, 0, 0.05], "velocity": [5, 0, 0], "friction": own}
    sim = Simulation({"ground": {"friction": ground}, "bodies": {"slab": slab}})
    sim.step(100)
    assert sim.bodies["slab"].velocity[0] == approx(5 - 0.1 * expected * G)
    assert sim.contacts.slip == approx(sim.bodies["slab"].position[0])
    assert not sim.contacts.sticking.any()


def test_overlap_is_removed_without_velocity_or_force():
    cube = {"box": [0.1] * 3, "mass": 1, "position": [0, 0, 0.04]}
    sim = Simulation({"ground": {}, "bodies": {"cube": cube}})
    for _ in range(100):
        sim.step()
        assert np.abs(sim.bodies["cube"].velocity).max() < 1e-6
        assert sim.contact_wrench("cube").force[2] == approx(G, rel=1e-4)
    assert sim.bodies["cube"].position[2] == approx(0.05, abs=1e-6)


def test_wedged_cube_feels_no_great_force():
    walls = {
        f"wall{x}": {"box": [0.1] * 3, "position": [0.0999 * x, 0, 0.05], "fixed": True}
        for x in (-1, 1)
    }
    cube = {"box": [0.1] * 3, "mass": 1, "position": [0, 0, 0.05]}
    sim = Simulation({"ground": {}, "bodies": {**walls, "cube": cube}})
    sim.step(200)
    assert np.abs(sim.contacts.forces).max() < G
    assert sim.bodies["cube"].position == approx([0, 0, 0.05], abs=1e-5)


def test_mesh_body_turns_about_its_centre_of_mass():
    brick = {"mesh": DATA / "brick_mm.stl", "scale": 0.001, "angular_velocity": [0, 0, 3]}
    sim = Simulation({"gravity": [0, 0, 0], "bodies": {"brick": brick}})
    brick, centre = sim.bodies["brick"], np.array([0.03, 0.02, 0.01])
    assert brick.mass == approx(0.048)
    assert (*brick.position, *brick.velocity) == approx([0] * 6)
    sim.step(1000)
    moved = brick.position + pin.Quaternion(brick.quaternion).matrix() @ centre
    assert moved == approx(centre + np.cross([0, 0, 3], centre))


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), friction=st.floats(0, 2))
def test_collisions_keep_momentum_lose_energy_and_stay_in_the_cone(seed, friction):
    random = np.random.default_rng(seed)
    shapes = (
        {"sphere": 0.04},
        {"box": [0.05, 0.06, 0.07]},
        {"capsule": [0.02, 0.05]},
        {"cylinder": [0.03, 0.05]},
    )
    bodies = {}
    for i, corner in enumerate(np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * 0.05):
        motion = {"position": corner, "velocity": -10 * corner, "rpy": random.normal(size=3)}
        bodies[f"body{i}"] = {
            **shapes[i],
            **motion,
            "mass": 10 ** random.uniform(-1, 1),
            "friction": friction,
        }
    sim = Simulation({"gravity": [0, 0, 0], "bodies": bodies})

    def totals():
        moving = sim.bodies.values()
        return sum(b.mass * b.velocity for b in moving), sum(
            b.mass * b.velocity @ b.velocity for b in moving
        )

    momentum, energy = totals()
    for _ in range(150):
        sim.step()
        contacts = sim.contacts
        normal = (contacts.forces * contacts.normals).sum(axis=1)
        tangent = np.linalg.norm(contacts.forces - contacts.normals * normal[:, None], axis=1)
        assert (tangent <= friction * normal + 1e-9).all()
    assert totals()[0] == approx(momentum, abs=1e-4)
    assert totals()[1] < energy
