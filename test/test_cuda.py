"""How the GPU's kernels are built and checked, and what is said where they cannot run."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

pytest.importorskip("numba_cuda")
from benchmarks.gpu import cases, check, kit
from benchmarks.gpu.runs import Replay, Run, compare_replays, load, save
from contactsim import Batch, DeviceError, SceneError, Simulation
from contactsim.cuda.build import Wanted
from contactsim.cuda.graph import Graph
from contactsim.cuda.launch import Launch, Packed, Shape
from contactsim.cuda.memory import Mirror, allocate
from contactsim.numerics.compiler import compiled
from contactsim.numerics.lanes import barrier, lane
from contactsim.solvers.saved import load_problem, save_problem
from reference.gpu.device import Fault, SimulatedGpu
from reference.scenes import DATA, pinch, soft_sphere_pinch

PROBLEMS = sorted((DATA / "problems").glob("*.npz"))

BUILD = """
import sys, numpy as np, scipy.sparse
vars(np).pop("row_stack", None)  # as from NumPy 2.5 on
from benchmarks.gpu.probes import probe_kernel
from contactsim.cuda import build
code = build.device_code(probe_kernel("a block's barriers", int(sys.argv[1])))
assert code.cubin.startswith(b"\\x7fELF") and code.entry.encode() in code.cubin
print(code.registers, "numba.cuda.np.arrayobj" in sys.modules, hasattr(np, "row_stack"))
"""


def python(*arguments, **variables):
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=900,
        cwd=DATA.parent,
        env=os.environ | {"PYTHONPATH": str(DATA.parents[1])} | variables,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_kernel_links_for_the_oldest_gpu_under_the_newest_numpy_and_only_once(tmp_path):
    first, second = (python("-c", BUILD, 75, XDG_CACHE_HOME=str(tmp_path)).split() for _ in "12")
    assert 0 < int(first[0]) <= 255
    assert first[1:] == ["True", "False"]  # it compiled, and left NumPy as it was
    assert second == [first[0], "False", "False"]


@compiled
def faulty(numbers, kind):
    if kind == 0:
        numbers[lane()] = numbers[63 - lane()] + 1.0
    elif kind == 1:
        numbers[lane() + 100_000_000] = 1.0
    elif lane() < 32:
        barrier()


@pytest.mark.parametrize(("kind", "words"), [(0, "no barrier"), (1, "outside"), (2, "different")])
def test_the_simulated_gpu_stops_at_a_fault(kind, words):
    arguments = np.zeros(64), kind
    with SimulatedGpu().installed():
        packed = Packed(arguments, Mirror(arguments[:1]))
        wanted = Wanted(faulty, numba.typeof(arguments), 90)
        with pytest.raises(Fault, match=words):
            Graph([Launch(wanted, Shape(64, 1), packed.rows)]).launch()


@pytest.mark.parametrize(("version", "words"), [(0, "is missing"), (12040, r"for CUDA 12\.4")])
def test_a_missing_or_old_driver_is_named(version, words):
    with (
        SimulatedGpu(version=version).installed(),
        pytest.raises(DeviceError, match=f"580.*{words}"),
    ):
        Simulation(pinch(), "cuda")


def test_a_gpu_that_is_full_says_what_to_do():
    with SimulatedGpu(memory=10**8).installed():
        with pytest.raises(DeviceError, match=r"4,096 worlds .* the GPU has .* at most \d+ worlds"):
            Batch(soft_sphere_pinch(3), 4096, "cuda")
        with pytest.raises(DeviceError, match=r"out of memory: 1 GB more .* fewer worlds"):
            allocate((10**9,))


def test_the_cpu_refuses_more_worlds_than_fit():
    with pytest.raises(DeviceError, match=r"100,000 worlds .* this machine has .* at most"):
        Batch(soft_sphere_pinch(13), 100_000)


def test_a_saved_run_asks_for_the_kernels_that_the_kit_has(tmp_path):
    run = cases.grasp_run(pinch(), 1, 0.003, 1)
    save(run, tmp_path / "run.npz")
    assert numba.typeof(load(Run, tmp_path / "run.npz")) == numba.typeof(run)


@pytest.mark.long
def test_the_check_needs_no_robot_library_and_compiles_nothing_for_the_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(kit, "CASES", {"pinch": lambda: cases.grasp_run(pinch(), 5, 0.003, 9)})
    monkeypatch.setattr(kit, "PROBLEMS", PROBLEMS[:1])
    kit.main(tmp_path / "kit")
    printed = python(
        "-c",
        "import sys; sys.modules.update(dict.fromkeys(['pinocchio', 'pydantic', 'rclpy', 'rich']));"
        "from benchmarks.gpu import check; from reference.gpu.device import SimulatedGpu;"
        "check.sanitize = lambda kit, _: (check.begin_runs(kit), True);"
        "sys.modules['contactsim.cuda.build']._compile = None\n"
        "with SimulatedGpu(4).installed(): sys.exit(check.main(check.Path(sys.argv[1]), []))",
        tmp_path / "kit",
        XDG_CACHE_HOME=str(tmp_path / "kit"),
    )
    assert "| 4096 worlds of the rigid pinch | 5 million steps a second |" in printed
    assert "3 of 7 stages" in printed


def test_the_check_fails_on_an_unconverged_step_and_goes_on_after_an_error(monkeypatch, capsys):
    good = Replay(np.ones((2, 1, 3)), np.ones((2, 1, 3)), 1e-3, 1e-3, 0)
    stages = {
        "crashed": lambda: 1 / 0,
        "unconverged": lambda: compare_replays(good, good._replace(unconverged=1), 1e-6),
        "fast": lambda: compare_replays(good, good._replace(velocities=good.forces + 2e-5), 1e-6),
        "sound": lambda: compare_replays(good, good, 1e-6),
    }
    monkeypatch.setattr(check, "stages", lambda *_: stages.items())
    with SimulatedGpu().installed():
        assert check.main(None, []) == 3
    assert capsys.readouterr().out.count(": passed") == 1


def test_saved_problem_keeps_every_array_and_has_a_version(tmp_path):
    path = tmp_path / "problem.npz"
    save_problem(load_problem(DATA / "problems" / "tomato.npz"), path)
    with np.load(DATA / "problems" / "tomato.npz") as first, np.load(path) as second:
        fields = dict(second)
        assert (first["version"], second["version"]) == (1, 5)
        for name in first.keys() - {"version"} - {k for k in first if k.startswith("elements.")}:
            np.testing.assert_equal(fields[name], first[name])
        order = (
            first["elements.nodes"].argsort().ravel()
            + np.arange(len(fields["elements.nodes"])) // 4 * 4
        )
        for name in ("nodes", "gradient"):
            old = first[f"elements.{name}"].reshape(fields[f"elements.{name}"].shape)
            np.testing.assert_equal(fields[f"elements.{name}"], old[order])
    np.savez(path, **fields | {"version": 6})
    with pytest.raises(SceneError, match="version 6"):
        load_problem(path)
    path.write_text("not an archive")
    with pytest.raises(SceneError, match="cannot be read"):
        load_problem(path)
