"""Replays saved problems on the GPU and on the CPU, and prints agreement and timings.

    python -m contactsim.cuda.check PROBLEM.npz ...

It needs NumPy, SciPy, Numba, numba-cuda and CuPy, and no Pinocchio.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactsim.cuda.gpu import require_gpu
from contactsim.errors import DeviceError, SceneError
from contactsim.numerics.compiler import Array
from contactsim.solvers.methods import METHODS
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.saved import load_problem
from contactsim.solvers.solver import Solver
from contactsim.solvers.stopping import Settings, default_settings

_VELOCITY_TOLERANCES = 10  # the two may differ by so many times the solver's tolerance
_FORCE_SHARE = 1e-3


class Replay(NamedTuple):
    report: Report
    velocity: Array
    net_impulse: Array  # Jᵀ p: unlike p, it is unique where contacts are redundant
    tolerance: float
    seconds: float


def solver_on(device: str, name: str = "newton") -> Callable[[Problem, Settings], Solver]:
    method, options = METHODS[name], METHODS[name].options()
    if device == "cpu":
        return lambda problem, settings: method.cpu_solver(problem, settings, options)
    from contactsim.cuda.solver import CudaSolver

    return lambda problem, settings: CudaSolver(problem, settings, method, options)


def replay(path: Path, make_solver: Callable[[Problem, Settings], Solver], repeats: int) -> Replay:
    """Solve from the saved guess, several times. The time is the least, so without compilation."""
    problem = load_problem(path)
    settings, guess = default_settings(problem), (problem.velocity.copy(), problem.impulse.copy())
    solver, seconds = make_solver(problem, settings), np.inf
    for _ in range(repeats):
        problem.velocity[:], problem.impulse[:] = guess
        start = time.perf_counter()
        report = solver.solve()
        seconds = min(seconds, time.perf_counter() - start)
    starts, rows, blocks = problem.transpose
    terms = np.einsum("eij,ej->ei", blocks[: starts[-1]], problem.impulse[rows[: starts[-1]]])
    net = np.zeros_like(problem.velocity)
    np.add.at(net, np.repeat(np.arange(len(net)), np.diff(starts)), terms)
    return Replay(report, problem.velocity, net, settings.tolerance, seconds)


def compare(cpu: Replay, other: Replay) -> tuple[float, float, bool]:
    """The largest differences of velocity and of force (a share), and whether both are small."""
    velocity = np.abs(other.velocity - cpu.velocity).max()
    force = np.abs(other.net_impulse - cpu.net_impulse).max() / np.abs(cpu.net_impulse).max()
    close = velocity < _VELOCITY_TOLERANCES * cpu.tolerance and force < _FORCE_SHARE
    return velocity, force, bool(close and other.report.converged)


def main(paths: list[Path], repeats: int = 5) -> int:
    print(f"GPU: {require_gpu()}. Times include the copies to and from it.", flush=True)
    print("problem              Δv, m/s    Δforce  iterations   CPU, ms   GPU, ms")
    failures = 0
    for path in paths:
        cpu, gpu = (replay(path, solver_on(device), repeats) for device in ("cpu", "cuda"))
        velocity, force, agrees = compare(cpu, gpu)
        failures += not agrees
        print(
            f"{path.stem:18}{velocity:10.1e}{force:10.1e}"
            f"{cpu.report.iterations:7} /{gpu.report.iterations:3}"
            f"{1e3 * cpu.seconds:10.3f}{1e3 * gpu.seconds:10.3f}"
            f"  {'agrees' if agrees else 'DIFFERS'}",
            flush=True,
        )
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
    except (DeviceError, SceneError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
