"""Prints the tables of docs/performance.md and docs/physics.md."""

import warnings

import mujoco
import numpy as np

from benchmarks.starts import measure_starts

REPEATS = 5


def print_starts() -> None:
    starts = measure_starts()
    print("| Command | Time, s | Peak memory, MB |\n| --- | --- | --- |")
    for name, run in zip(("first start", "later start", "demo"), starts, strict=True):
        print(f"| {name} | {run.seconds:.1f} | {run.megabytes:.0f} |")
    print(f"\nThe demo's real-time factor: {starts.real_time_factor:.2f}\n", flush=True)


def print_accuracy() -> None:
    from measures import REFERENCE

    print("\n| Scene | Figure | Measured | Bound |\n| --- | --- | --- | --- |")
    for scene, measure in REFERENCE.items():
        for figure in measure():
            print(f"| {scene} | {figure.name} | {figure.value:.2g} | {figure.bound:g} |")


def print_grasps() -> None:
    from benchmarks.grasps import Grasp, Ours, TunedMujoco, measure

    grasps = (
        Grasp("pinch", 0, 0.001, (0.5, 21.5)),
        Grasp("soft_pinch, 384 tetrahedra", 384, 0.01, (2, 7)),
        Grasp("soft_pinch, 3072 tetrahedra", 3072, 0.01, (2, 7)),
    )
    print(f"contactsim / MuJoCo {mujoco.__version__}; medians of {REPEATS} alternating runs.\n")
    print("| Scene | Closing, µs | Ratio | Holding, µs | Ratio | Slip, nm | Penetration, µm |")
    print("| --- " * 7 + "|")
    for grasp in grasps:
        runs = [
            [measure(grasp, engine(grasp)) for engine in (Ours, TunedMujoco)]
            for _ in range(REPEATS)
        ]
        closing, holding, slip, depth = np.median(runs, axis=0).T * [[1e6], [1e6], [1e9], [1e6]]
        times = (
            f"{ours:.0f} / {peer:.0f} | {ours / peer:.2f}" for ours, peer in (closing, holding)
        )
        errors = (f"{ours:.3f} / {peer:.3f}" for ours, peer in (slip, depth))
        print("|", " | ".join([grasp.name, *times, *errors]), "|", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "flex .* is not rigid")  # it warns, yet its elasticity acts
    mujoco.set_mju_user_warning(lambda message: None)
    print_starts()  # first: a child's peak memory starts from its parent's
    print_grasps()
    print_accuracy()
