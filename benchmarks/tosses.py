"""Replays real tosses of a cube: `python -m benchmarks.tosses FILE [FRICTION RESTITUTION]`.

FILE is a NumPy archive of the ContactNets recordings (Pfrommer, Halm and Posa, 2020), an array for
each toss. Its rows, at 148 Hz, are a quaternion w x y z, the position, the spin in the cube's axes,
and the velocity. Without the two numbers, they are fitted on a grid.
"""

import itertools
import multiprocessing
import sys

import numpy as np
from scipy.spatial.transform import Rotation

from contactsim import Simulation

SIDE, MASS, INERTIA = 0.1048, 0.37, 8.1e-4  # m, kg, kg m²
RATE, STEPS_A_ROW = 148, 10
FLOOR = -0.0012  # m, where the recorded cube comes to rest


def errors(path: str, friction: float, restitution: float) -> np.ndarray:
    """(tosses, 2): the mean error of position, in % of the side, and of rotation, in degrees."""
    cube = {"box": [SIDE] * 3, "mass": MASS, "inertia": [INERTIA] * 3, "position": [0, 0, 1]}
    ground = {"friction": friction, "restitution": restitution}
    scene = {"timestep": 1 / (RATE * STEPS_A_ROW), "ground": ground, "bodies": {"cube": cube}}
    sim = Simulation(scene)
    return np.array([_replay(sim, toss.astype(float)) for toss in np.load(path).values()])


def _replay(sim: Simulation, toss: np.ndarray) -> tuple[float, float]:
    turns, places = Rotation.from_quat(toss[:, [1, 2, 3, 0]]), toss[:, 4:7] - (0, 0, FLOOR)
    sim.reset()
    cube, poses = sim.bodies["cube"], []
    cube.position, cube.quaternion = places[0], turns[0].as_quat()
    cube.velocity, cube.angular_velocity = toss[0, 10:], turns[0].apply(toss[0, 7:10])
    for _ in toss:
        poses.append([*cube.position, *cube.quaternion])
        sim.step(STEPS_A_ROW)
    path = np.array(poses)
    angles = (Rotation.from_quat(path[:, 3:]) * turns.inv()).magnitude()
    return 100 * np.linalg.norm(path[:, :3] - places, axis=1).mean() / SIDE, np.degrees(
        angles.mean()
    )


if __name__ == "__main__":
    grid = itertools.product((0.16, 0.18, 0.2), (0, 0.1, 0.2))
    pairs = [tuple(map(float, sys.argv[2:]))] if sys.argv[2:] else list(grid)
    print("| Friction | Restitution | Position, % | Rotation, ° |\n" + "| --- " * 4 + "|")
    with multiprocessing.Pool() as pool:
        results = pool.starmap(errors, [(sys.argv[1], *pair) for pair in pairs])
    for pair, result in zip(pairs, results, strict=True):
        print("| {} | {} | {:.2f} | {:.2f} |".format(*pair, *result.mean(axis=0)))
