"""Saved runs: a world's tables, and each step's commands. Replaying one needs no Pinocchio."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.gpu.problems import FORCE_SHARE
from contactsim.dynamics.tables import State
from contactsim.engine.world import Solving
from contactsim.engine.worlds import Worlds
from contactsim.errors import SceneError
from contactsim.model.tables import Tables
from contactsim.numerics.archive import flatten, nest
from contactsim.numerics.cache import source_digest
from contactsim.numerics.compiler import Array
from contactsim.numerics.npz import read_arrays, write_arrays
from contactsim.solvers.newton.cpu import NEWTON
from contactsim.solvers.stopping import Settings


class Run(NamedTuple):
    tables: Tables
    start: State
    settings: Settings
    commands: Array  # (steps, joints, 4)
    worlds: int

    @property
    def solving(self) -> Solving:
        return Solving("newton", NEWTON.options(), self.settings)


class Replay(NamedTuple):
    forces: Array  # (steps, parts, 3), N, in the last world
    mean: float  # s, a step of all the worlds
    worst: float  # s, likewise
    unconverged: int  # steps, in the worst world


def save(value: Any, path: Path) -> None:
    """A named tuple. Like a compiled kernel, it is made from this source and for it alone."""
    write_arrays(path, {"version": source_digest(__name__), **dict(flatten(value))})


def load(kind: Any, path: Path) -> Any:
    archive = read_arrays(path, "a part of the GPU kit")
    if archive.get("version") != source_digest(__name__):
        raise SceneError(f"{path} was made from other source: run `make gpu-kit` again")
    return nest(kind, archive)


def replay(run: Run, device: str) -> Replay:
    """The times include sending each step's commands, and fetching its forces."""
    worlds, forces = Worlds(run.tables, run.start, run.solving, run.worlds, device), []
    everyone, clock = np.arange(run.worlds), [time.perf_counter()]
    for commands in run.commands:
        worlds.edit("state.commands")[:] = commands
        worlds.step(1, everyone)
        forces.append(worlds.read("sums")[-1, :, 0].copy())
        clock.append(time.perf_counter())
    seconds, status = np.diff(clock), worlds.read("status")
    missed = status["unconverged"] + len(forces) - status["steps"]
    return Replay(np.array(forces), seconds.mean(), seconds.max(), int(missed.max()))


def compare_replays(cpu: Replay, other: Replay) -> tuple[str, bool]:
    """How they differ, and whether that is little and every step of both converged."""
    error = np.abs(other.forces - cpu.forces).max() / np.abs(cpu.forces).max()
    figures = (
        f"Δforce {error:.1e}, {other.unconverged} unconverged steps (CPU {cpu.unconverged}), "
        f"{1e3 * other.mean:.3f} ms a step, worst {1e3 * other.worst:.3f}"
    )
    return figures, bool(error < FORCE_SHARE and cpu.unconverged == other.unconverged == 0)
