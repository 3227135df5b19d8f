"""Replays saved problems on the GPU and on the CPU, and prints agreement and timings.

    python -m contactsim.cuda.check PROBLEM.npz ...

It needs NumPy, SciPy, Numba, numba-cuda and CuPy, and no Pinocchio.
"""

import copy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactsim.cuda.gpu import require_gpu, solver_on
from contactsim.errors import DeviceError, SceneError
from contactsim.numerics.compiler import Array
from contactsim.solvers.newton.cpu import NEWTON
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.saved import load_problem
from contactsim.solvers.solver import Solver
from contactsim.solvers.stopping import default_settings

_VELOCITY_TOLERANCES = 10  # the two may differ by so many times the solver's tolerance
FORCE_SHARE = 1e-3  # of the greatest force: by so much the devices may differ
_MANY = 4096


class Replay(NamedTuple):
    report: Report
    velocity: Array
    net_impulse: Array  # Jᵀ p: unlike p, it is unique where contacts are redundant
    tolerance: float
    seconds: float


def replay(problem: Problem, solver: str | Solver, repeats: int) -> Replay:
    """Solve from its guess, several times, on a device or by a solver. The time is the least."""
    settings, guess = default_settings(problem), (problem.velocity.copy(), problem.impulse.copy())
    if isinstance(solver, str):
        solver = solver_on(solver, NEWTON, NEWTON.options(), problem, settings)
    seconds = np.inf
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
    close = velocity < _VELOCITY_TOLERANCES * cpu.tolerance and force < FORCE_SHARE
    return velocity, force, bool(close and other.report.converged)


def solve_many(problem: Problem, count: int, repeats: int) -> tuple[float, bool]:
    """The least time of one launch for so many copies, and whether all of them converged."""
    import cupy

    from contactsim.cuda.solver import CudaSolves

    copies, seconds = [copy.deepcopy(problem) for _ in range(count)], np.inf
    solves = CudaSolves(copies, default_settings(problem), NEWTON, NEWTON.options())
    for _ in range(repeats):
        solves.upload()
        start = time.perf_counter()
        solves.launch()
        cupy.cuda.runtime.deviceSynchronize()
        seconds = min(seconds, time.perf_counter() - start)
    return seconds, all(report.converged for report in solves.download())


def main(paths: list[Path], repeats: int = 5) -> int:
    print(f"GPU: {require_gpu()}. Times include the copies to and from it.", flush=True)
    print("problem              Δv, m/s    Δforce  iterations   CPU, ms   GPU, ms")
    failures = 0
    for path in paths:
        cpu, gpu = (replay(load_problem(path), device, repeats) for device in ("cpu", "cuda"))
        velocity, force, agrees = compare(cpu, gpu)
        failures += not agrees
        print(
            f"{path.stem:18}{velocity:10.1e}{force:10.1e}"
            f"{cpu.report.iterations:7} /{gpu.report.iterations:3}"
            f"{1e3 * cpu.seconds:10.3f}{1e3 * gpu.seconds:10.3f}"
            f"  {'agrees' if agrees else 'DIFFERS'}",
            flush=True,
        )
    for path in (path for path in paths if path.stem == "pinch"):
        seconds, converged = solve_many(load_problem(path), _MANY, repeats)
        failures += not converged
        verdict = "all converged" if converged else "NOT ALL CONVERGED"
        print(f"{_MANY} of {path.stem}, already on the GPU: {1e3 * seconds:.3f} ms, {verdict}")
    return 1 if failures else 0


def run_command(check: Callable[[list[Path]], int]) -> None:
    try:
        sys.exit(check([Path(argument) for argument in sys.argv[1:]]))
    except (DeviceError, SceneError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    run_command(main)
