"""Checks a GPU against a kit: `python -m benchmarks.gpu.check KIT [WORD ...]`.

The stages go from a trivial launch up to whole runs, and each prints its result as it comes. With
words, only the stages that have one in their name are run. It needs NumPy, SciPy, Numba, numba-cuda
and CuPy, and no Pinocchio.
"""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.gpu.probes import PROBES, run_probe
from benchmarks.gpu.problems import Solution, compare_solutions, solve, solve_many
from benchmarks.gpu.runs import Replay, Run, compare_replays, load, replay
from contactsim.cuda.device import require_gpu
from contactsim.errors import DeviceError
from contactsim.solvers.saved import load_problem

MANY = 4096
Stage = Callable[[], tuple[str, bool]]  # it gives its figures, and whether it passed


def stages(kit: Path) -> Iterator[tuple[str, Stage]]:
    """By name, the smaller first. Only the last ones compile anything, for this host's CPU."""
    problems, runs = (
        sorted((kit / folder).glob("*.npz"), key=os.path.getsize) for folder in ("problems", "runs")
    )
    on_gpu: dict[Path, Replay] = {}

    def problem(path: Path) -> tuple[str, bool]:
        cpu = load(Solution, kit / "solutions" / path.name)
        return compare_solutions(cpu, solve(load_problem(path), "cuda", repeats=3))

    def run(path: Path) -> tuple[str, bool]:
        on_gpu[path] = replay(load(Run, path), "cuda")
        return compare_replays(load(Replay, kit / "replays" / path.name), on_gpu[path])

    def race(path: Path) -> tuple[str, bool]:
        saved = load(Run, path)
        cpu = replay(saved._replace(worlds=1), "cpu")
        figures = f"{1e3 * cpu.mean:.3f} ms a step, worst {1e3 * cpu.worst:.3f}"
        if gpu := on_gpu.get(path):
            figures += f"; the GPU is worth {saved.worlds * cpu.mean / gpu.mean:.2f} such threads"
        return figures, cpu.unconverged == 0

    yield from ((name, partial(run_probe, name)) for name in PROBES)
    yield from ((f"problem {path.stem}", partial(problem, path)) for path in problems)
    yield f"{MANY} problems at once", lambda: solve_many(load_problem(problems[0]), MANY)
    yield from ((f"run {path.stem}", partial(run, path)) for path in runs)
    yield from ((f"CPU thread, one world of {path.stem}", partial(race, path)) for path in runs)


def main(kit: Path, words: list[str]) -> int:
    """Returns how many stages failed."""
    start, failures = time.perf_counter(), 0
    print(f"GPU: {require_gpu()}", flush=True)
    for name, stage in stages(kit):
        if words and not any(word in name for word in words):
            continue
        print(f"{time.perf_counter() - start:6.1f} s  {name}: ", end="", flush=True)
        try:
            figures, passed = stage()
        except Exception:  # time on a GPU is scarce, so the later stages still get their turn
            figures, passed = traceback.format_exc(), False
        print(f"{figures}: {'passed' if passed else 'FAILED'}", flush=True)
        failures += not passed
    return failures


if __name__ == "__main__":
    os.environ["XDG_CACHE_HOME"] = sys.argv[1]  # the kit's kernels are a cache like any other
    try:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]) > 0)
    except DeviceError as error:
        sys.exit(f"error: {error}")
