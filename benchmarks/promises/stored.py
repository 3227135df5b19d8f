"""Stores what a user would, of each scene in a folder, or else opens it again.

Either release runs this file, as `stored.py store|open SCENES FOLDER`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from contactsim import Simulation
from contactsim.cli.main import app
from contactsim.sweep import sweep

METHODS = "newton", "macklin", "todorov", "lcp", "ccp", "penalty"  # all are run on the drawer
STEPS, MORE_STEPS = 40, 5


def places(sim: Simulation) -> np.ndarray:
    """Of every joint, body and vertex, in m or rad."""
    joints = [[*robot.position.values()] for robot in sim.robots.values()]
    bodies = [body.position for body in sim.bodies.values()]
    return np.concatenate(
        [*joints, *bodies, *(b.vertices.ravel() for b in sim.soft_bodies.values())]
    )


def time_after(sim: Simulation, steps: int) -> float:
    sim.step(steps)
    return sim.time


def command(*words: object) -> int:
    """Its exit code."""
    result = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
    return result.exit_code


def store(scene: Path, method: str, folder: Path) -> None:
    folder.mkdir()
    sim = Simulation(scene, method=method)
    sim.add_body("brick", box=[0.1, 0.1, 0.1], position=[9, 9, 9], mass=1)
    if method == "newton":
        sim.add_soft_body("roll", cylinder=[0.03, 0.06], cell_size=0.02, position=[-9, 9, 9])
    sim.apply_wrench("brick", force=[1, 0, 0], duration=10)
    sim.step(STEPS)
    sim.save_snapshot(folder / "snapshot.npz")
    before = places(sim)
    sim.step(MORE_STEPS)
    np.save(folder / "places.npy", [before, places(sim)])
    rough = f"{method}:max_iterations=1,tolerance=1e-14"
    files = "--record", folder / "recording", "--save-problem", folder / "problem.npz"
    command("run", scene, "--duration", 10 * sim.timestep, "--method", rough, *files)
    sweep(scene, time_after, {"steps": [1]}, output=folder / "sweep.csv")


def open_again(scene: Path, method: str, folder: Path) -> Iterator[str]:
    """Whatever is wrong."""
    sim, (before, after) = Simulation(scene, method=method), np.load(folder / "places.npy")
    sim.load_snapshot(folder / "snapshot.npz")
    if not np.allclose(places(sim), before, 0, 1e-12):
        yield "the snapshot's state differs"
    sim.step(MORE_STEPS)
    if (miss := np.abs(places(sim) - after).max()) > 0.1 * np.abs(after - before).max():
        yield f"the snapshot goes on otherwise, by {miss:.2g}"
    if (problem := folder / "problem.npz").exists() and command("solve", problem) > 1:
        yield "the problem is refused"
    if command("replay", folder / "recording", "--scene", scene) > 1:
        yield "the recording is refused"
    if not sweep(scene, time_after, {"steps": [1]}, output=folder / "sweep.csv").rows[0].reused:
        yield "the sweep does not resume"


if __name__ == "__main__":
    action, scenes, top = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    for scene in sorted(scenes.glob("*.yaml")):
        for method in METHODS if scene.stem == "drawer" else METHODS[:1]:
            folder = top / f"{scene.stem}-{method}"
            if action == "store":
                store(scene, method, folder)
                continue
            try:
                faults = [*open_again(scene, method, folder)]
            except Exception as error:
                faults = [repr(error)]
            print(*(f"{folder.name}: {fault}\n" for fault in faults), sep="", end="", flush=True)
