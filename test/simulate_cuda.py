"""Runs the GPU path on a simulated GPU, and prints, as JSON, how far each case is from the CPU."""

import json
import sys

import numpy as np
import scenes
import simulated_gpu

from contactsim import Batch, Simulation
from contactsim.cuda import check
from contactsim.solvers.saved import load_problem

CUBE = {"box": [0.1] * 3, "position": [0, 0, 0.0497], "velocity": [0.1, 0, 0]}
SUNKEN = {"ground": {"friction": 0.3}, "bodies": {"cube": CUBE}}  # so the projection runs too
METHODS = (
    "newton",
    "macklin:max_iterations=2,linear_iterations=3",
    "ccp:sweep=jacobi,max_iterations=9",
)


def problem(name):
    def solve(device):
        return check.replay(load_problem(scenes.DATA / "problems" / f"{name}.npz"), device, 1)

    return solve, lambda cpu, gpu: 0.0 if check.compare(cpu, gpu)[2] else np.inf


def steps(method):
    def positions(device):
        sim = Simulation(SUNKEN, device, method)
        sim.step(3)
        return sim.bodies["cube"].position

    return positions, lambda cpu, gpu: np.abs(gpu - cpu).max()


def worlds(scene, count, prepare):
    def forces(device):
        batch = Batch(scene, count, device)
        prepare(batch)
        batch.step(2)
        names = [*(batch.soft_bodies or batch.bodies)]  # how its holders share it is not unique
        places = [(batch.bodies | batch.soft_bodies)[name].position for name in names]
        return np.array([*(batch.contact_wrench(name).force for name in names), *places])

    return forces, lambda cpu, gpu: np.abs(gpu - cpu).max() / np.abs(cpu).max()


def squeeze(batch):
    batch.robots["hand"].command(effort={"left": 3, "right": 3})


def vary(batch):
    batch.set_mass("cube", [1, 2, 3])
    batch.step(1, worlds=1)
    batch.reset(1)
    batch.bodies["cube"].place(velocity=[0, 1, 0], worlds=2)


def cases(whole_device):
    if whole_device:
        block = {
            "block": {"box": [0.06, 0.024, 0.05], "cell_size": 0.06, "position": [0, 0, -0.005]}
        }
        soft = scenes.soft_pinch(384) | {"soft_bodies": block}
        return {"pinch": problem("pinch"), "soft world": worlds(soft, 1, squeeze)}
    bob = {"sphere": 0.05, "position": [0.5, 0, 1], "velocity": [0, 3, 0]}
    pin = {"point": ["bob", "world"], "anchor": [-0.5, 0, 0]}
    swing = SUNKEN | {"bodies": {"cube": CUBE, "bob": bob}, "loops": {"pin": pin}}
    return {
        **{name: problem(name) for name in ("tumbling_cubes", "soft_pinch_6")},
        **{method: steps(method) for method in METHODS},
        "three worlds on two teams": worlds(swing, 3, vary),
    }


if __name__ == "__main__":
    whole_device = sys.argv[1] == "grid"
    chosen = cases(whole_device)
    on_cpu = {name: run("cpu") for name, (run, _) in chosen.items()}
    simulated_gpu.simulate_gpu(whole_device)
    errors = {name: error(on_cpu[name], run("cuda")) for name, (run, error) in chosen.items()}
    print(json.dumps({"errors": errors, "grids": sorted(simulated_gpu.Thread.grids)}))
