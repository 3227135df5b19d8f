"""All of the GPU path that can be checked without a GPU."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest
from scenes import DATA

from contactsim import SceneError
from contactsim.cuda.check import compare, replay
from contactsim.numerics.conjugate_gradients import plan_conjugate_gradients
from contactsim.solvers.newton.cpu import SOLVE, CpuNewton
from contactsim.solvers.newton.workspace import system_of
from contactsim.solvers.saved import load_problem, save_problem

PROBLEMS = sorted((DATA / "problems").glob("*.npz"))
needs_compiler = pytest.mark.skipif(
    not importlib.util.find_spec("numba_cuda"), reason="no numba-cuda"
)


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=DATA.parent)
    assert result.returncode == 0, result.stderr
    return result.stdout


@needs_compiler
def test_solvers_compile_to_ptx(tmp_path):
    python("compile_ptx.py", tmp_path)
    for name in ("newton", "macklin", "ccp"):
        solver = (tmp_path / f"{name}_solver.ptx").read_text()
        for sign_of_lanes in ("%tid.x", "%ntid.x", "bar.sync", ".shared"):
            assert sign_of_lanes in solver


class OneLaneOfTheGpu(CpuNewton):
    """The GPU's linear solver, compiled for the CPU, which makes it quick enough for real sizes."""

    def _plan_factor(self, entries):
        system = system_of(self.problem, self.work)
        factor = plan_conjugate_gradients(system, self.problem.soft_start[0])
        self._run = SOLVE.bind(self.problem, self.work, factor, self.settings)


@pytest.mark.parametrize("path", PROBLEMS, ids=lambda path: path.stem)
def test_krylov_solve_agrees_with_the_direct_one(path):
    direct = replay(path, CpuNewton, 1)
    assert direct.report.converged
    velocity, force, agrees = compare(direct, replay(path, OneLaneOfTheGpu, 1))
    assert agrees, (velocity, force)


@needs_compiler
@pytest.mark.parametrize("name", ["pinch", "tumbling_cubes", "soft_pinch_6"])
def test_concurrent_lanes_agree_with_one(compiled, name):
    assert python("simulate_cuda.py", DATA / "problems" / f"{name}.npz") == "True\n"


@needs_compiler
@pytest.mark.parametrize(
    "method",
    ["newton", "macklin:max_iterations=2,linear_iterations=3", "ccp:sweep=jacobi,max_iterations=9"],
)
def test_simulation_steps_through_the_launch_code(compiled, method):
    assert python("simulate_cuda.py", method) == "True\n"


def test_replay_needs_no_robot_library(compiled):
    python(
        "-c",
        "import sys; sys.modules.update(dict.fromkeys(['pinocchio', 'pydantic', 'rclpy', 'rich']));"
        "from contactsim.cuda import check;"
        f"assert check.replay({str(PROBLEMS[0])!r}, check.solver_on('cpu'), 1).report.converged",
    )


def test_saved_problem_keeps_every_array_and_has_a_version(tmp_path):
    path = tmp_path / "problem.npz"
    save_problem(load_problem(DATA / "problems" / "tomato.npz"), path)
    with np.load(DATA / "problems" / "tomato.npz") as first, np.load(path) as second:
        fields = dict(second)
        assert (first["version"], second["version"]) == (1, 2)
        for name in first.keys() - {"version"} - {k for k in first if k.startswith("elements.")}:
            np.testing.assert_equal(fields[name], first[name])
        order = (
            first["elements.nodes"].argsort().ravel()
            + np.arange(len(fields["elements.nodes"])) // 4 * 4
        )
        for name in ("nodes", "gradient"):
            old = first[f"elements.{name}"].reshape(fields[f"elements.{name}"].shape)
            np.testing.assert_equal(fields[f"elements.{name}"], old[order])
    np.savez(path, **fields | {"version": 3})
    with pytest.raises(SceneError, match="version 3"):
        load_problem(path)
    path.write_text("not an archive")
    with pytest.raises(SceneError, match="cannot be read"):
        load_problem(path)
