"""FCLIB's files and saved problems, and the commands that solve and compare."""

import h5py
import numpy as np
import pytest
from pytest import approx
from test_cli import contactsim

from contactsim import SceneError
from contactsim.cli.compare import compare_methods
from contactsim.cli.solve import solve_file
from contactsim.solvers.fclib import read_fclib
from contactsim.solvers.newton.cpu import CpuNewton
from contactsim.solvers.saved import load_problem
from reference.fclib_problems import write_fclib
from reference.scenes import DATA, cube_on_ground, saved


@pytest.mark.parametrize("layout", ["coo", "csc", "csr"])
@pytest.mark.parametrize("form", ["global", "local"])
def test_fclib_problem_gets_its_known_answer(tmp_path, form, layout):
    answer = write_fclib(tmp_path / "p.hdf5", form, layout, seed=len(form) + ord(layout[2]))
    fclib = read_fclib(tmp_path / "p.hdf5")
    assert fclib.error() > 0.01
    assert fclib.solve(lambda settings: CpuNewton(fclib.problem, settings).solve(), 1e-10, 100)[2]
    assert fclib.problem.impulse == approx(answer, abs=1e-7)


@pytest.mark.parametrize("method", ["macklin:step=0.5,max_iterations=300", "todorov"])
def test_other_exact_methods_solve_it_too(tmp_path, method):
    write_fclib(tmp_path / "p.hdf5", "global")
    assert solve_file(tmp_path / "p.hdf5", method, "cpu")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("spacedim", [2], "2 dimensions"),
        ("vectors/mu", [0.1], "w has 15 numbers, not 3"),
        ("vectors/f", [np.nan] * 20, "not finite"),
        ("H/i", [99] * 300, "cannot be read"),
        ("M/n", [3], "shape"),
        ("G", [0], "equality"),
    ],
)
def test_faulty_fclib_file_is_named(tmp_path, key, value, message):
    write_fclib(path := tmp_path / "p.hdf5", "global")
    with h5py.File(path, "a") as file:
        file["fclib_global"].pop(key, None)
        file["fclib_global"][key] = value
    with pytest.raises(SceneError, match=message):
        read_fclib(path)


def test_no_index_of_a_saved_problem_can_be_out_of_range(tmp_path):
    fields = dict(np.load(DATA / "problems" / "pneunet.npz"))
    for name, array in fields.items():
        faults = [array[:-1]] if array.ndim else []
        if array.dtype == int and array.ndim:
            faults += [np.append(bad, array[1:]) for bad in (-1, 10**9)[: 2 - ("pair" in name)]]
        for fault in faults:
            np.savez(tmp_path / "p.npz", **fields | {name: fault})
            with pytest.raises(SceneError, match="wrong size, type or value"):
                load_problem(tmp_path / "p.npz")


def test_solve_exits_with_the_outcome(compiled, tmp_path):
    stack = DATA / "problems" / "heavy_stack.npz"
    assert contactsim("solve", stack).returncode == 0
    missed = contactsim("solve", stack, "--method", "newton:max_iterations=1")
    assert (missed.returncode, "did not converge" in missed.stdout) == (1, True)
    assert contactsim("solve", tmp_path / "none.hdf5").returncode == 2


def test_compare_prints_a_row_for_each_and_draws(tmp_path, capsys):
    scene = cube_on_ground(0.3, [0, 0, -9.81])
    scene["bodies"]["cube"]["velocity"] = [1, 0, 0]
    compare_methods(str(saved(tmp_path, scene)), ["newton,penalty"], 0.4, tmp_path / "c.svg")
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()}
    assert float(rows["newton"][0]) < 1e-3 < float(rows["penalty"][0])
    assert float(rows["newton"][1]) == approx(1e3 / (2 * 0.3 * 9.81), rel=0.01)
    assert "penalty" in (tmp_path / "c.svg").read_text()
