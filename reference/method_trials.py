"""Physical trials that every method takes. Each gives one error, against a closed form."""

import math

import numpy as np

from contactsim import Simulation
from reference import scenes
from reference.measures import percent
from reference.scenes import G


def flight(method):
    """m, between a thrown ball and the parabola of implicit Euler's steps."""
    sim = Simulation({"bodies": {"ball": {"sphere": 0.1, "velocity": [3, 0, 0]}}}, method=method)
    sim.step(100)
    return np.linalg.norm(sim.bodies["ball"].position - [0.3, 0, -G * 0.1 * 0.101 / 2])


def weight(method):
    """% of a resting cube's weight."""
    sim = Simulation(scenes.cube_on_ground(0.5), method=method)
    sim.step(500)
    return percent(sim.contact_wrench("cube").force[2], G)


def sinking(method):
    """m, of a cube that was dropped from 50 mm with a turn."""
    scene = scenes.cube_on_ground(0.5)
    scene["bodies"]["cube"] |= {"position": [0, 0, 0.1], "rpy": [0.2, 0.1, 0]}
    sim = Simulation(scene, method=method)
    sim.step(1500)
    return abs(sim.bodies["cube"].position[2] - 0.05)


def overlap(method):
    """m left after 0.5 s, of 1 mm."""
    scene = scenes.cube_on_ground(0.5)
    scene["bodies"]["cube"]["position"] = [0, 0, 0.049]
    sim = Simulation(scene, method=method)
    sim.step(500)
    return abs(sim.bodies["cube"].position[2] - 0.05)


def creep(method):
    """m in a second, on a slope of 20° with friction 0.5."""
    tilt = math.radians(20)
    gravity = G * math.sin(tilt), 0, -G * math.cos(tilt)
    sim = Simulation(scenes.cube_on_ground(0.5, gravity), method=method)
    sim.step(500)
    start = sim.bodies["cube"].position
    sim.step(1000)
    return np.linalg.norm(sim.bodies["cube"].position - start)


def sliding(method):
    """% of the distance v² / (2 μ g), at a heading of 30°."""
    sim = Simulation(scenes.cube_on_ground(0.3), method=method)
    sim.step(200)
    cube = sim.bodies["cube"]
    cube.velocity = [math.sqrt(3), 1, 0]
    sim.step(1000)
    return percent(np.linalg.norm(cube.position[:2]), 2**2 / (2 * 0.3 * G))


def rolling(method):
    """% of 5/7, the share of its speed that a skidding ball keeps."""
    ball = {"sphere": 0.05, "position": [0, 0, 0.05], "velocity": [1, 0, 0]}
    sim = Simulation({"ground": {"friction": 0.4}, "bodies": {"ball": ball}}, method=method)
    sim.step(500)
    return percent(sim.bodies["ball"].velocity[0], 5 / 7)


def bounce(method):
    """% of the speeds after a 1 kg ball strikes one of 3 kg, with restitution 0.5."""
    balls = {
        "a": {"sphere": 0.05, "mass": 1, "velocity": [1, 0, 0], "restitution": 0.5},
        "b": {"sphere": 0.05, "mass": 3, "position": [0.1205, 0, 0]},
    }
    sim = Simulation({"gravity": [0, 0, 0], "bodies": balls}, method=method)
    sim.step(50)
    return percent([sim.bodies[name].velocity[0] for name in "ab"], [-1 / 8, 3 / 8])


def grasp(method):
    """m of slip, as a pinched cube is lifted and shaken."""
    sim = Simulation(scenes.pinch(), method=method)
    scenes.lift_until(sim, 0.5, 5)
    start = sim.bodies["cube"].position - scenes.between_fingers(sim)
    scenes.lift_until(sim, 2, 5)
    return np.linalg.norm(sim.bodies["cube"].position - scenes.between_fingers(sim) - start)


def limit(method):
    """m, between a finger that is pushed open and its limit."""
    sim = Simulation({"robots": {"hand": scenes.gripper(0.04)}}, method=method)
    hand = sim.robots["hand"]
    hand.command(effort={"left": -5})
    sim.step(500)
    return abs(hand.position["left"] - hand.limits["left"].lower)


def pendulum(method):
    """m, of the length of a 1 m pendulum that swings from the horizontal for 2 s."""
    bob = {"sphere": 0.05, "position": [1, 0, 0]}
    rod = {"point": ["world", "bob"]}
    sim = Simulation({"bodies": {"bob": bob}, "loops": {"rod": rod}}, method=method)
    sim.step(2000)
    return abs(np.linalg.norm(sim.bodies["bob"].position) - 1)


def heavy_stack(method):
    """m that the top of the 1:4096 stack has moved in 1 s."""
    sim = Simulation(scenes.heavy_stack(), method=method)
    sim.step(120)
    return np.linalg.norm(sim.bodies["cube4"].position - [0, 0, 4.5])


def soft_sag(method):
    """% of ρ g L² / (3 E), by which a soft column's centre of mass sinks if ν is 0."""
    column = {"box": [0.05, 0.05, 0.1], "cell_size": 0.025, "position": [0, 0, 0.05]}
    column |= {"young": 1e5, "poisson": 0, "damping": 0.01}
    scene = {"timestep": 0.005, "ground": {}, "soft_bodies": {"column": column}}
    sim = Simulation(scene, method=method)
    sim.step(60)
    return percent(0.05 - sim.soft_bodies["column"].position[2], 1000 * G * 0.1**2 / 3e5)


TRIALS = {
    trial.__name__: trial
    for trial in (
        *(flight, weight, sinking, overlap, creep, sliding, rolling, bounce),
        *(grasp, limit, pendulum, heavy_stack, soft_sag),
    )
}
