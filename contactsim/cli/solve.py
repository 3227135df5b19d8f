"""`contactsim solve`."""

import math
import os
import time
from pathlib import Path

import h5py

from contactsim.engine.acceptance import IS_FINITE
from contactsim.engine.devices import bind_solve, check_device, check_method
from contactsim.errors import SceneError, within
from contactsim.scene.load import choose_method
from contactsim.scene.solver import Solver
from contactsim.solvers.deformables import has_deformables
from contactsim.solvers.fclib import TARGET, read_fclib
from contactsim.solvers.matrices import has_dense_groups
from contactsim.solvers.problem import Report
from contactsim.solvers.saved import load_problem, saved_method
from contactsim.solvers.stopping import Settings


def solve_file(path: Path, method: str, device: str) -> bool:
    """Returns whether it converged."""
    check_device(device)
    fclib = read_fclib(path) if os.access(path, os.R_OK) and h5py.is_hdf5(path) else None
    method = method or ("newton" if fclib else saved_method(path))
    chosen = choose_method(Solver(), method)
    problem, seconds = fclib.problem if fclib else load_problem(path), 0.0
    with within(path):
        check_method(chosen.method, device, problem.elements, len(problem.velocity))
        if chosen.method != "newton" and not has_dense_groups(problem.mass):
            raise SceneError("its mass matrix couples so many bodies that only newton takes it")

    def solve(settings: Settings) -> Report:
        nonlocal seconds
        run = bind_solve(chosen, device, problem, settings)
        start = time.perf_counter()
        report = run()
        seconds += time.perf_counter() - start
        return report

    print(f"{path.name}: {problem.used[0]} constraints, {problem.velocity.size} velocities")
    if fclib:
        report = fclib.solve(solve, chosen.tolerance or TARGET, chosen.iteration_limit)
        error = f"FCLIB's relative error {report.residual:.2e}"
    else:
        report = solve(chosen.settings_for(has_deformables(problem)))
        error = f"residual {report.residual:.2e} m/s"
    verdict = "converged" if report.converged else "did not converge"
    if not (math.isfinite(report.residual) and IS_FINITE.bind(problem)()):
        verdict = "found no finite solution"
    print(f"{method} {verdict}: {error}, {report.iterations} iterations, {1e3 * seconds:.2f} ms")
    return verdict == "converged"
