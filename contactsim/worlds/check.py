"""Replays saved runs on the GPU and on the CPU, and prints agreement and timings.

    python -m contactsim.worlds.check RUN.npz ...

A run is a blueprint and each step's commands. Like compiled kernels, it is made from this source
and for it alone. Replaying it needs no Pinocchio.
"""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactsim.cuda.check import FORCE_SHARE, run_command
from contactsim.cuda.gpu import require_gpu
from contactsim.errors import SceneError
from contactsim.numerics.archive import flatten, nest
from contactsim.numerics.cache import source_digest
from contactsim.numerics.compiler import Array
from contactsim.numerics.npz import read_arrays, write_arrays
from contactsim.worlds.member import Blueprint
from contactsim.worlds.worlds import Worlds


class Run(NamedTuple):
    blueprint: Blueprint
    commands: Array  # (steps, joints, 4)
    worlds: int


class Replay(NamedTuple):
    forces: Array  # (steps, parts, 3), N, in the last world
    seconds: float  # a step, of all the worlds
    unconverged: int  # steps, in the worst world


def save_run(run: Run, path: Path) -> None:
    write_arrays(path, {"version": source_digest(Blueprint.__module__), **dict(flatten(run))})


def load_run(path: Path) -> Run:
    archive = read_arrays(path, "a saved run")
    if archive.get("version") != source_digest(Blueprint.__module__):
        raise SceneError(f"{path} was made from other source: run `make runs` again")
    return nest(Run, archive)


def replay(run: Run, device: str) -> Replay:
    """The time includes sending each step's commands, and fetching its forces."""
    worlds, forces = Worlds(run.blueprint, run.worlds, device), []
    everyone, start = np.arange(run.worlds), time.perf_counter()
    for commands in run.commands:
        with worlds.editing("commands") as stack:
            stack[:] = commands
        worlds.step(1, everyone)
        forces.append(worlds.read("sums")[-1, :, 0].copy())
    seconds, progress = (time.perf_counter() - start) / len(forces), worlds.read("progress")
    missed = progress["unconverged"] + len(forces) - progress["steps"]
    return Replay(np.array(forces), seconds, int(missed.max()))


def force_error(cpu: Replay, other: Replay) -> float:
    return float(np.abs(other.forces - cpu.forces).max() / np.abs(cpu.forces).max())


def main(paths: list[Path]) -> int:
    print(f"GPU: {require_gpu()}. The CPU steps one world, on one thread.", flush=True)
    print("run                worlds    Δforce  unconverged   CPU, ms   GPU, ms  real-time factor")
    failures = 0
    for path in paths:
        run = load_run(path)
        cpu, gpu = replay(run._replace(worlds=1), "cpu"), replay(run, "cuda")
        agrees = force_error(cpu, gpu) < FORCE_SHARE
        failures += not agrees
        print(
            f"{path.stem:18}{run.worlds:7}{force_error(cpu, gpu):10.1e}"
            f"{cpu.unconverged:8} /{gpu.unconverged:3}{1e3 * cpu.seconds:10.3f}"
            f"{1e3 * gpu.seconds:10.3f}{run.blueprint.mechanism.timestep / gpu.seconds:18.2f}"
            f"  {'agrees' if agrees else 'DIFFERS'}",
            flush=True,
        )
    return 1 if failures else 0


if __name__ == "__main__":
    run_command(main)
