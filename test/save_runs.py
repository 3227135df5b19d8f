"""Saves the runs that `make gpu-check` replays: `save_runs.py FOLDER`."""

import sys
import tempfile
from pathlib import Path

import meshio
import numpy as np
import scenes

from contactsim import Simulation
from contactsim.batch.batch import blueprint_of
from contactsim.scene.tetrahedra import box_mesh
from contactsim.worlds.check import Run, save_run


def grasp_run(scene, squeeze, until, worlds=1):
    sim, commands = Simulation(scene), []
    for height, speed, force in scenes.plan(0, until, sim.timestep, squeeze):
        sim.robots["hand"].command(
            {"lift": height}, {"lift": speed}, {"left": force, "right": force}
        )
        commands.append(sim.engine.state.commands.copy())
    return Run(blueprint_of(sim), np.array(commands), worlds)


def fine_soft_pinch(cells, folder):
    """With a ball like those in data, of 6 cells³ tetrahedra: nested cubes made nested spheres."""
    points, tetrahedra = box_mesh((0.06,) * 3, 0.06 / cells)
    points *= (np.abs(points).max(axis=1) / np.linalg.norm(points, axis=1).clip(1e-30))[:, None]
    meshio.Mesh(points, [("tetra", tetrahedra)]).write(folder / "ball.vtk")
    scene = scenes.soft_pinch(384)
    scene["soft_bodies"]["ball"]["mesh"] = folder / "ball.vtk"
    return scene


def main(folder):
    with tempfile.TemporaryDirectory() as meshes:
        runs = {
            "pinch": grasp_run(scenes.pinch(), 5, 0.7, worlds=4096),
            "soft_pinch_384": grasp_run(scenes.soft_pinch(384), scenes.soft_squeeze, 2, worlds=512),
            "soft_pinch_24576": grasp_run(
                fine_soft_pinch(16, Path(meshes)), scenes.soft_squeeze, 2
            ),
        }
    for name, run in runs.items():
        save_run(run, folder / f"{name}.npz")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
