"""Prints the tables of docs/gallery.md and docs/soft-bodies.md: `make bench-gallery`."""

import tempfile
import time
from pathlib import Path

import numpy as np

from contactsim import Simulation
from reference import continuum
from reference.gallery import GALLERY


class Stopwatch:
    """Steps a scene, and notes the steps of its script, or else of its first 5 s."""

    def __init__(self) -> None:
        self.steps: list[tuple[float, int, int, bool]] = []

    def __call__(self, sim: Simulation, seconds: float) -> None:
        for _ in range(round(seconds / sim.timestep)):
            start = time.process_time()
            sim.step()
            spent, stats = time.process_time() - start, sim.stats
            if sim.time <= (sim.script_duration or 5) + 1e-9:
                self.steps.append(
                    (1e3 * spent, len(sim.contacts), stats.iterations, not stats.converged)
                )


def print_gallery() -> bool:
    """Returns whether every figure is under its bound."""
    Simulation("tomato").step()  # so that no step is charged for loading the kernels
    watches, passed = {name: Stopwatch() for name in GALLERY}, True
    print("| Scene | Figure | Measured | Bound |\n| --- | --- | --- | --- |")
    for name, check in GALLERY.items():
        for figure, value, bound in check(watches[name], full=True):
            print(f"| {name} | {figure} | {value:.2g} | {bound:g} |", flush=True)
            passed &= value < bound
    print("\n| Scene | Contacts | Iterations | Unconverged | ms a step |\n" + "| --- " * 5 + "|")
    for name, watch in watches.items():
        spent, contacts, iterations, unconverged = np.transpose(watch.steps)
        counts = f"{contacts.max():.0f} | {iterations.mean():.1f} | {unconverged.sum():.0f}"
        print(f"| {name} | {counts} of {len(spent)} | {spent.mean():.2f} |")
    return passed


def print_beams() -> None:
    print("\n| Cells across | Sag | First frequency |\n| --- | --- | --- |")
    for across in (1, 2, 4, 6):
        sag, frequency = continuum.sag(across, 0.3), continuum.frequency(across, 0.3)
        print(f"| {across} | {sag:.3f} | {frequency:.3f} |", flush=True)


def print_hertz() -> None:
    depths = 0.0002, 0.0004, 0.0008
    print("\n| Mesh |", *(f"{1e3 * depth:g} mm |" for depth in depths), "\n" + "| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        meshes = {"default": (None, None), "15 cells": (15, None), "15, graded": (15, Path(folder))}
        for name, (across, place) in meshes.items():
            print(f"| {name} |", *(f"{continuum.hertz(across, d, place):.3f} |" for d in depths))


def print_locking() -> None:
    cases = {
        "cantilever": (lambda across, poisson: 1 / continuum.sag(across, poisson), 8),
        "glued cube": (continuum.block_stiffness, 18),
        "ball": (continuum.ball_stiffness, 15),
    }
    print("\n| Default mesh | ν | Plain tetrahedra, % | Clusters, % |\n" + "| --- " * 4 + "|")
    for name, (stiffness, across) in cases.items():
        for poisson in (0.45, 0.49):
            with continuum.plain_tetrahedra():
                plain = stiffness(None, poisson)
            excess = (
                100 * np.array([plain, stiffness(None, poisson)]) / stiffness(across, poisson) - 100
            )
            print(f"| {name} | {poisson} | {excess[0]:.0f} | {excess[1]:.1f} |", flush=True)


if __name__ == "__main__":
    all_passed = print_gallery()
    print_beams()
    print_hertz()
    print_locking()
    raise SystemExit(0 if all_passed else "a figure of the gallery is over its bound")
