"""All of the GPU path that can be checked without a GPU."""

import importlib.util
import json
import subprocess
import sys

import numpy as np
import pytest
from save_runs import grasp_run
from scenes import DATA, soft_sphere_pinch

from contactsim import SceneError
from contactsim.cuda.check import FORCE_SHARE, compare, replay
from contactsim.solvers.newton.cpu import NEWTON
from contactsim.solvers.saved import load_problem, save_problem
from contactsim.solvers.stopping import default_settings, read_report
from contactsim.worlds import check as worlds_check
from contactsim.worlds.check import save_run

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
def test_solver_assembles_with_the_barriers_of_a_block_and_of_a_grid(tmp_path):
    table = python("compile_ptx.py", tmp_path, "newton")
    assert 0 < int(table.splitlines()[-1].split("|")[2]) <= 255
    for sign_of_lanes in ("%tid.x", "%ctaid.y", "bar.sync", ".shared", "cudaCGSynchronize"):
        assert sign_of_lanes in (tmp_path / "newton.ptx").read_text()


class OneLaneOfTheGpu:
    """The GPU's linear solver, compiled for the CPU, which makes it quick enough for real sizes."""

    def __init__(self, problem):
        self._arguments = *NEWTON.lane_arguments(problem, None), default_settings(problem)

    def solve(self):
        NEWTON.kernel(*self._arguments)
        return read_report(self._arguments[1].notes, self._arguments[-1])


@pytest.mark.long
@pytest.mark.parametrize("path", PROBLEMS, ids=lambda path: path.stem)
def test_krylov_solve_agrees_with_the_direct_one(path):
    direct, problem = replay(load_problem(path), "cpu", 1), load_problem(path)
    assert direct.report.converged
    velocity, force, agrees = compare(direct, replay(problem, OneLaneOfTheGpu(problem), 1))
    assert agrees, (velocity, force)


@needs_compiler
@pytest.mark.parametrize(
    ("teams", "grids"),
    [("blocks", [[1, 1], [1, 2]]), pytest.param("grid", [[2, 1]], marks=pytest.mark.long)],
)
def test_concurrent_lanes_agree_with_one(teams, grids):
    result = json.loads(python("simulate_cuda.py", teams))
    assert result["grids"] == grids
    for case, error in result["errors"].items():
        assert error < (FORCE_SHARE if "world" in case else 1e-9), case


def test_problems_and_runs_replay_with_no_robot_library(tmp_path):
    run = grasp_run(soft_sphere_pinch(3), 3, 0.1)
    save_run(run, tmp_path / "run.npz")
    forces = python(
        "-c",
        "import sys; sys.modules.update(dict.fromkeys(['pinocchio', 'pydantic', 'rclpy', 'rich']));"
        "from contactsim.cuda.check import *; from contactsim.worlds import check;"
        f"assert replay(load_problem({str(PROBLEMS[0])!r}), 'cpu', 1).report.converged;"
        f"run = check.load_run({str(tmp_path / 'run.npz')!r});"
        "print(check.replay(run, 'cpu').forces.tolist())",
    )
    assert json.loads(forces) == worlds_check.replay(run, "cpu").forces.tolist()
    assert np.abs(json.loads(forces)[-1]).max() == pytest.approx(3, rel=0.05)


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
