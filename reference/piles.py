"""Seeded piles of objects in a box, and the problems of their steps."""

import copy
import itertools
import math

import numpy as np

from contactsim import Simulation
from contactsim.solvers.newton.cpu import CpuNewton
from contactsim.solvers.stopping import default_settings


def walls(width, height, friction=None, depth=None):
    """Four, around the z axis."""
    inner, thick = np.array([width, depth or width]), width / 2
    fixed = {"fixed": True, "friction": friction}
    result = {}
    for axis, side in itertools.product((0, 1), (-1, 1)):
        size, place = [*(inner + 2 * thick), height], [0, 0, height / 2]
        size[axis], place[axis] = thick, side * (inner[axis] + thick) / 2
        result[f"wall{len(result)}"] = {"box": size, "position": place, **fixed}
    return result


def scattered(rng, count, width, radius):
    """Centres on a jittered grid, at least two radii apart, from the floor up."""
    across = max(int(width / (2.05 * radius)), 1)
    pitch, cells = width / across, np.arange(count)
    grid = np.c_[cells % across, cells // across % across] + 0.5
    level = grid * pitch - width / 2 + rng.uniform(-0.5, 0.5, (count, 2)) * (pitch - 2 * radius)
    return np.c_[level, (cells // across**2 + 0.5) * 2.05 * radius]


def balls_in_box(rng, radii, width, friction, timestep, **keys):
    places = scattered(rng, len(radii), width, max(radii))
    balls = {
        f"ball{i}": {"sphere": radius, "position": place, "friction": friction, **keys}
        for i, (radius, place) in enumerate(zip(radii, places, strict=True))
    }
    box = walls(width, places[-1, 2] + 2 * width)
    return {"timestep": timestep, "ground": {}, "bodies": balls | box}


def pile(count=1000):
    """Balls of 1 kg, in jittered layers of 9 by 9, that fall into a box 1 m wide."""
    cells = np.arange(count)
    grid = np.c_[cells % 9 - 4, cells // 9 % 9 - 4, cells // 81 + 0.5]
    places = 0.11 * grid + np.random.default_rng(0).uniform(-0.004, 0.004, (count, 3))
    balls = {
        f"ball{i}": {"sphere": 0.05, "mass": 1, "position": place, "friction": 0.4}
        for i, place in enumerate(places)
    }
    return {"timestep": 0.005, "ground": {}, "bodies": balls | walls(1, 2)}


def separate_boxes(count):
    """Boxes that tumble from 0.2 m onto the ground, too far apart to meet, and rest within 2 s."""
    rng, across, boxes = np.random.default_rng(0), math.ceil(math.sqrt(count)), {}
    for i in range(count):
        place = [i % across, i // across, 0.2]
        boxes[f"box{i}"] = {"box": [0.1, 0.08, 0.06], "position": place, "friction": 0.5}
        boxes[f"box{i}"] |= {"rpy": rng.uniform(-3, 3, 3), "angular_velocity": rng.normal(0, 3, 3)}
    return {"timestep": 0.005, "ground": {}, "bodies": boxes}


def random_pile(rng):
    """3 to 12 balls, boxes, capsules and cylinders, of 0.1 to 10 kg, and one friction."""
    count, friction, bodies = rng.integers(3, 13), rng.uniform(0.1, 2), {}
    for i, place in enumerate(scattered(rng, count, 0.21, 0.05)):
        a, b, c = rng.uniform(0.7, 1, 3)
        shapes = {
            "sphere": 0.05 * a,
            "box": 0.1 / math.sqrt(3) * np.array([a, b, c]),
            "capsule": (0.03 * a, 0.04 * b),
            "cylinder": (0.035 * a, 0.07 * b),
        }
        kind, mass = rng.choice([*shapes]).item(), 10 ** rng.uniform(-1, 1)
        bodies[f"body{i}"] = {kind: shapes[kind], "position": place, "rpy": rng.uniform(-3, 3, 3)}
        bodies[f"body{i}"] |= {"mass": mass, "friction": friction}
    return {"timestep": 0.005, "ground": {}, "bodies": bodies | walls(0.21, 1)}


def random_problem(seed):
    """A random pile that has fallen for 0.4 s, and whose every body is then kicked."""
    rng = np.random.default_rng(seed)
    sim = Simulation(random_pile(rng))
    sim.step(80)
    kick = 10 ** rng.uniform(-2, 0)
    for body in sim.bodies.values():
        if not body.fixed:
            body.velocity += rng.normal(0, kick, 3)
            body.angular_velocity += rng.normal(0, 10 * kick, 3)
    return cold_problem(sim)


def cold_problem(sim):
    """The problem of a further step, with a guess of zero."""
    sim.step()
    problem = copy.deepcopy(sim.engine.problem)
    problem.velocity[:] = problem.impulse[:] = 0
    return problem


def solve(problem):
    return CpuNewton(problem, default_settings(problem)).solve()
