"""Many worlds: `make bench-batch`. Times are by the clock, since threads are compared."""

import os
import time

import numpy as np

from benchmarks.tables import Row, digits, print_table
from contactsim import Batch, Simulation
from reference import humanoids, scenes

WORLDS, HUMANOID_STEPS = 200, 10_000
THREADS = sorted({1, len(os.sched_getaffinity(0))})


def grasp_row(name: str, scene: dict[str, object], until: float) -> Row:
    """With a command before each step, beside a `Simulation` that is given the same."""
    sim = Simulation(scene)
    steps = scenes.plan(0, until, sim.timestep, 5 if name == "pinch" else scenes.soft_squeeze)

    def seconds(stepped: Simulation | Batch) -> float:
        start = time.perf_counter()
        scenes.follow(stepped, steps)
        return (time.perf_counter() - start) / len(steps)

    alone = seconds(sim)
    row = [("Scene", name), ("Simulation, µs", digits(1e6 * alone))]
    for threads in THREADS:
        each = seconds(Batch(scene, WORLDS, threads=threads)) / WORLDS
        row += [(f"Batch on {threads}, µs", digits(1e6 * each)), ("Ratio", digits(each / alone))]
    return row


def humanoid_row() -> Row:
    batch, start = Batch(humanoids.SCENE, WORLDS), time.perf_counter()
    extremes, steps = humanoids.thrash(batch, HUMANOID_STEPS), WORLDS * HUMANOID_STEPS
    return [
        ("Steps a second", digits(steps / (time.perf_counter() - start))),
        ("Unconverged", f"{np.sum(batch.stats.unconverged_steps)} of {steps}"),
        ("Pelvis, m", f"{extremes.lowest:.3f} to {extremes.highest:.2f}"),
        ("Its top speed, m/s", digits(extremes.speed)),
        ("Top joint speed, rad/s", digits(extremes.joint_speed)),
        ("Past a limit, rad", digits(extremes.past_limit)),
        ("Blow-up", "none" if extremes.sound else "**yes**"),
    ]


if __name__ == "__main__":
    grasps = ("pinch", scenes.pinch(), 1.0), ("soft_pinch, 384", scenes.soft_pinch(384), 2.0)
    print_table(f"A step of one of {WORLDS} worlds, by threads", [grasp_row(*g) for g in grasps])
    print_table(f"{WORLDS} humanoids, {HUMANOID_STEPS} steps each", [humanoid_row()])
