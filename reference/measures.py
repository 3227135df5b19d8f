"""What each reference scene must show: every figure, with the bound that it must stay under."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from contactsim import Simulation
from reference import scenes
from reference.scenes import DATA, RUBBER, G, between_fingers, lift_until


class Figure(NamedTuple):
    name: str
    value: float
    bound: float


def percent(value, expected):
    return 100 * np.abs(np.divide(value, expected) - 1).max()


def stick():
    tilt = math.radians(20)
    sim = Simulation(scenes.cube_on_ground(0.5, (G * math.sin(tilt), 0, -G * math.cos(tilt))))
    sim.step(500)
    start = sim.bodies["cube"].position
    sim.step(9500)
    return [Figure("creep, m", np.linalg.norm(sim.bodies["cube"].position - start), 1e-7)]


def slide(heading=30):
    sim = Simulation(scenes.cube_on_ground(0.3))
    sim.step(500)
    cube, angle = sim.bodies["cube"], math.radians(heading)
    start, cube.velocity, path = cube.position, [2 * math.cos(angle), 2 * math.sin(angle), 0], []
    for _ in range(1500):
        sim.step()
        path.append(cube.position - start)
    x, y, _ = path[-1]
    return [
        Figure("distance error, %", percent(math.hypot(x, y), 2**2 / (2 * 0.3 * G)), 0.2),
        Figure("heading error, °", abs(math.degrees(math.atan2(y, x)) - heading), 0.01),
        Figure("lift-off, m", np.abs(np.array(path)[:, 2]).max(), 1e-6),
    ]


def heavy_stack():
    sim = Simulation(scenes.heavy_stack())
    sim.step(600)
    force = sim.contact_wrench("cube0", against="ground").force[2]
    return [
        Figure(
            "sinking and drift, m", np.linalg.norm(sim.bodies["cube4"].position - [0, 0, 4.5]), 1e-5
        ),
        Figure("ground force error, %", percent(force, G * sum(scenes.STACK)), 0.01),
    ]


def pinch():
    sim = Simulation(scenes.pinch())
    lift_until(sim, 0.5, 5)
    start = sim.bodies["cube"].position - between_fingers(sim)
    lift_until(sim, 21.5, 5)
    slip = np.linalg.norm(sim.bodies["cube"].position - between_fingers(sim) - start)
    return [Figure("slip, m", slip, 1e-6)]


def weak_pinch(force=2.0):
    scene = scenes.pinch()
    scene["robots"]["hand"]["joints"]["lift"] = {"stiffness": 1e9}
    sim = Simulation(scene)
    sim.robots["hand"].command(effort={"left": force, "right": force})
    sim.step(20)
    before = sim.bodies["cube"].velocity[2]
    sim.step(50)
    fall = (before - sim.bodies["cube"].velocity[2]) / 0.05
    return [Figure("acceleration error, m/s²", abs(fall - max(G - 2 * 0.5 * force / 0.3, 0)), 1e-3)]


def soft_pinch(tetrahedra):
    sim = Simulation(scenes.soft_pinch(tetrahedra))
    ball, hand, depths, forces = sim.soft_bodies["ball"], sim.robots["hand"], [], []

    def watch():
        opening = 0.06 - hand.position["left"] - hand.position["right"]
        depths.append(max(sim.stats.penetration, np.ptp(ball.vertices[:, 0]) - opening))
        forces.append(sim.contact_wrench("hand/right_finger", against="ball").force[0])

    lift_until(sim, 2, scenes.soft_squeeze, watch)
    start = ball.position - between_fingers(sim)
    lift_until(sim, 7, scenes.soft_squeeze, watch)
    return [
        Figure("sag in the grip, m", np.linalg.norm(start), 2e-3),
        Figure("slip, m", np.linalg.norm(ball.position - between_fingers(sim) - start), 1e-5),
        Figure("penetration, m", max(depths), 5e-5),
        Figure("finger force error, %", percent(forces[50:], 3), 1),
    ]


def neo_hookean_force(stretch, area, young, poisson):
    """Of a block that is pressed along one axis and free on its sides."""
    mu, lam = young / (2 + 2 * poisson), young * poisson / ((1 + poisson) * (1 - 2 * poisson))

    def pressure(side):
        return (lam + mu) * (stretch * side**2 - 1 - mu / (lam + mu))

    side = brentq(lambda side: mu + pressure(side) * stretch, 0.5, 3)
    return -area * (mu * stretch + pressure(side) * side**2)


def soft_press(travel=0.001):
    cube = {"mesh": DATA / "cube_384.vtk", "friction": 0, "damping": 0.01, **RUBBER}
    press = {
        "urdf": scenes.GRIPPER,
        "rpy": [0, math.pi / 2, 0],
        "xacro_args": {"opening": 0.05, "width": 0.1, "height": 0.1},
        "joints": {name: {"stiffness": 1e9} for name in ("left", "right")},
    }
    things = {"robots": {"press": press}, "soft_bodies": {"cube": cube}}
    sim = Simulation({"timestep": 0.002, "gravity": [0, 0, 0], **things})
    while sim.time < 2:
        sim.robots["press"].command(position={"left": travel * min(sim.time / 0.5, 1)})
        sim.step()
    force = sim.contact_wrench("press/left_finger").force[2]
    exact = neo_hookean_force(1 - travel / 0.05, 0.05**2, 1e5, 0.45)
    figures = [Figure("force against the material law, %", percent(force, exact), 0.5)]
    if travel == 0.001:
        figures.append(Figure("force against linear theory's 5 N, %", percent(force, 5), 3))
    return figures


REFERENCE = {
    "stick": stick,
    "slide": slide,
    "heavy_stack": heavy_stack,
    "pinch": pinch,
    "weak pinch": weak_pinch,
    "soft_pinch, 384": functools.partial(soft_pinch, 384),
    "soft_pinch, 3072": functools.partial(soft_pinch, 3072),
    "soft_press": soft_press,
}
