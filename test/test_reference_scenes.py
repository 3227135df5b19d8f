"""The scenes that other simulators need tuning for, at default settings."""

import math

import numpy as np
import pytest
import scenes
from scenes import DATA, RUBBER, G, between_fingers, lift_until
from scipy.optimize import brentq

from contactsim import Simulation


def test_cube_on_a_slope_does_not_creep():
    tilt = math.radians(20)
    sim = Simulation(scenes.cube_on_ground(0.5, (G * math.sin(tilt), 0, -G * math.cos(tilt))))
    sim.step(500)
    start = sim.bodies["cube"].position
    sim.step(9500)
    assert np.linalg.norm(sim.bodies["cube"].position - start) < 1e-7
    assert sim.contacts.sticking.any()


@pytest.mark.parametrize("heading", [30, 0, 137])
def test_cube_slides_straight_and_as_far_as_coulomb_says(heading):
    sim = Simulation(scenes.cube_on_ground(0.3))
    sim.step(500)
    cube, angle = sim.bodies["cube"], math.radians(heading)
    start, cube.velocity, path = cube.position, [2 * math.cos(angle), 2 * math.sin(angle), 0], []
    for _ in range(1500):
        sim.step()
        path.append(cube.position - start)
    x, y, _ = path[-1]
    assert math.hypot(x, y) == pytest.approx(2**2 / (2 * 0.3 * G), rel=0.002)
    assert math.degrees(math.atan2(y, x)) == pytest.approx(heading, abs=0.01)
    assert np.abs(np.array(path)[:, 2]).max() < 1e-6
    assert sim.contacts.slip.max() == pytest.approx(math.hypot(x, y), rel=1e-3)


def test_heavy_stack_stands():
    sim = Simulation(scenes.heavy_stack())
    for _ in range(600):
        sim.step()
        assert sim.stats.converged
    assert sim.bodies["cube4"].position == pytest.approx([0, 0, 4.5], abs=1e-5)
    weight = G * sum(scenes.STACK)
    assert sim.contact_wrench("cube0", against="ground").force[2] == pytest.approx(weight, rel=1e-4)


def test_pinch_holds_while_shaken():
    sim = Simulation(scenes.pinch())
    lift_until(sim, 0.5, 5)
    start = sim.bodies["cube"].position - between_fingers(sim)
    lift_until(sim, 21.5, 5)
    assert np.linalg.norm(sim.bodies["cube"].position - between_fingers(sim) - start) < 1e-6
    assert sim.contact_wrench("hand/left_finger").force[0] == pytest.approx(-5, rel=1e-6)


@pytest.mark.parametrize("force", [1.0, 2.0, 2.9, 3.0])
def test_weak_pinch_slides_as_coulomb_says(force):
    scene = scenes.pinch()
    scene["robots"]["hand"]["joints"]["lift"] = {"stiffness": 1e9}
    sim = Simulation(scene)
    sim.robots["hand"].command(effort={"left": force, "right": force})
    sim.step(20)
    before = sim.bodies["cube"].velocity[2]
    sim.step(50)
    acceleration = (before - sim.bodies["cube"].velocity[2]) / 0.05
    assert acceleration == pytest.approx(max(G - 2 * 0.5 * force / 0.3, 0), abs=1e-3)


@pytest.mark.parametrize("tetrahedra", [384, 3072])
def test_soft_pinch_holds_while_shaken(tetrahedra):
    sim = Simulation(scenes.soft_pinch(tetrahedra))
    ball, stats, forces = sim.soft_bodies["ball"], [], []

    def watch():
        stats.append(sim.stats)
        forces.append(sim.contact_wrench("hand/right_finger", against="ball").force[0])

    lift_until(sim, 2, scenes.soft_squeeze, watch)
    start = ball.position - between_fingers(sim)
    lift_until(sim, 7, scenes.soft_squeeze, watch)
    assert np.linalg.norm(start) < 0.002
    assert np.linalg.norm(ball.position - between_fingers(sim) - start) < 1e-5
    assert max(s.penetration for s in stats) < 5e-5
    assert all(s.converged for s in stats)
    assert forces[50:] == pytest.approx([3] * 650, rel=0.01)
    faces = sim.robots["hand"].position
    assert np.ptp(ball.vertices[:, 0]) < 0.06 - faces["left"] - faces["right"] + 5e-5


def neo_hookean_force(stretch, area, young, poisson):
    """Of a block that is pressed along one axis and free on its sides."""
    mu, lam = young / (2 + 2 * poisson), young * poisson / ((1 + poisson) * (1 - 2 * poisson))

    def pressure(side):
        return (lam + mu) * (stretch * side**2 - 1 - mu / (lam + mu))

    side = brentq(lambda side: mu + pressure(side) * stretch, 0.5, 3)
    return -area * (mu * stretch + pressure(side) * side**2)


@pytest.mark.parametrize("travel", [0.001, 0.02])
def test_soft_press_follows_the_material_law(travel):
    cube = {"mesh": DATA / "cube_384.vtk", "friction": 0, "damping": 0.01, **RUBBER}
    hand = scenes.gripper(0.05) | {"rpy": [0, math.pi / 2, 0]}
    hand["xacro_args"] = {"opening": 0.05, "width": 0.1, "height": 0.1}
    hand["joints"] = {name: {"stiffness": 1e9} for name in ("left", "right")}
    sim = Simulation(
        {
            "timestep": 0.002,
            "gravity": [0, 0, 0],
            "robots": {"hand": hand},
            "soft_bodies": {"cube": cube},
        }
    )
    while sim.time < 2:
        sim.robots["hand"].command(position={"left": travel * min(sim.time / 0.5, 1)})
        sim.step()
    force = sim.contact_wrench("hand/left_finger").force[2]
    assert force == pytest.approx(
        neo_hookean_force(1 - travel / 0.05, 0.05**2, 1e5, 0.45), rel=0.005
    )
    if travel == 0.001:
        assert force == pytest.approx(5, rel=0.03)
