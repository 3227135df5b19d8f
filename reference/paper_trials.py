"""The papers' experiments that are short enough for the tests too."""

import numpy as np

from contactsim import Simulation
from contactsim.solvers.stopping import ITERATIONS
from reference.scenes import G, cube_on_ground

PENALTIES = {
    "bottom": "penalty:kp=5000,kv=2500,ki=100,impact_speed=100",
    "deepest": "penalty:points=deepest,kp=6000,kv=3000,ki=200,impact_speed=100",
}
BLOCK = {"box": [1, 1, 1], "mass": 10}


def shock():
    """A column of five balls lands. The speed that one step leaves, and its iterations."""
    balls = {f"ball{i}": {"sphere": 0.05, "position": [0, 0, 0.05 + 0.1 * i]} for i in range(5)}
    balls = {name: ball | {"velocity": [0, 0, -2]} for name, ball in balls.items()}
    scene = {"timestep": 0.005, "ground": {}, "bodies": balls}
    sim = Simulation(scene, method="todorov:warm_start=false")
    sim.step()  # its own statistics also count the attempt that found the margins too narrow
    solved = sim.engine.owner.worlds.world(0).solver.work.notes[ITERATIONS]
    return max(np.linalg.norm(body.velocity) for body in sim.bodies.values()), int(solved)


def pendulum_drift(method, steps=1000):
    """How far a 1 m pendulum, let go from the horizontal, is off its pivot after each 10 ms."""
    bodies, loops = {"bob": {"sphere": 0.05, "position": [1, 0, 0]}}, {"point": ["world", "bob"]}
    sim = Simulation({"timestep": 0.01, "bodies": bodies, "loops": {"rod": loops}}, method=method)
    return [sim.step() or abs(np.linalg.norm(sim.bodies["bob"].position) - 1) for _ in range(steps)]


def sliding_gap(method, friction, timestep, speed=0.2):
    """Under a cube that is pushed along at a steady speed, as a share of μ v h."""
    scene = cube_on_ground(friction, (friction * G, 0, -G)) | {"timestep": timestep}
    scene["bodies"]["cube"]["velocity"] = [speed, 0, 0]
    sim = Simulation(scene, method=method)
    sim.step(200)
    cube = sim.bodies["cube"]
    return (cube.position[2] - 0.05) / (friction * cube.velocity[0] * timestep)


def _depth_and_energy(sim):
    block = sim.bodies["block"]
    spin, speed = block.angular_velocity, block.velocity
    return sim.stats.penetration, 5 * (speed @ speed + spin @ spin / 6)


def penetrating_block(method, steps=3000):
    block = BLOCK | {"position": [0, 0, 0.45], "rpy": np.random.default_rng(0).normal(0, 0.2, 3)}
    sim = Simulation({"ground": {"friction": 0}, "bodies": {"block": block}}, method=method)
    return [sim.step() or _depth_and_energy(sim) for _ in range(steps)]


def perturbed_block(method, pushes=10):
    """Each push is of 10 to 100 N, somewhere on top, for the first half of 1000 steps."""
    block, rng, figures = BLOCK | {"position": [0, 0, 0.5]}, np.random.default_rng(0), []
    sim = Simulation({"ground": {"friction": 0}, "bodies": {"block": block}}, method=method)
    for _ in range(pushes):
        point, force = [*rng.uniform(-0.5, 0.5, 2), 0.5], [0, 0, -rng.uniform(10, 100)]
        sim.apply_wrench("block", force, point=point, duration=0.5)
        figures += [sim.step() or _depth_and_energy(sim) for _ in range(1000)]
    return figures
