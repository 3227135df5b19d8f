"""Figures 11, 12, 17 and 18 of Macklin et al. (2019). Each is one step, solved from zero."""

import numpy as np

from benchmarks.papers.report import header, panels, row, save
from contactsim import Simulation
from contactsim.solvers.macklin.method import MACKLIN
from contactsim.solvers.problem import Problem
from contactsim.solvers.solver import Solver
from contactsim.solvers.stopping import Settings
from reference import piles, scenes

SOLVERS = "jacobi", "gauss_seidel", "pcg", "pcr"
NEWTON_ITERATIONS = np.r_[1:10, 10:101:5]


def solved(problem: Problem, iterations: int, **options: object) -> tuple[float, Solver]:
    solver = MACKLIN.cpu_solver(problem, Settings(0.0, 0.0, iterations), MACKLIN.options(**options))
    return max(solver.solve().residual, 1e-16), solver


def linear_residual(problem: Problem, solver: str, iterations: int) -> float:
    """Of the fifth Newton iteration's system, which PCR led to."""
    _, before = solved(problem, 4)
    problem.impulse[: problem.used[0]] = before.work.multiplier[before.work.first :][
        : problem.used[0]
    ]
    _, after = solved(
        problem, 1, warm_start=True, linear_solver=solver, linear_iterations=iterations
    )
    return np.linalg.norm(after.work.schur.residual[: after.work.first + problem.used[0]])


def problem_at(scene: object, seconds: float) -> Problem:
    sim = Simulation(scene)
    sim.step(round(seconds / sim.timestep))
    return piles.cold_problem(sim)


def stretched_sheet() -> Problem:
    """It hangs from one edge under 15 times gravity, and is then kicked sideways."""
    sheet = {"box": [0.2, 0.01, 0.2], "cell_size": 0.02, "young": 1e5, "poisson": 0.3}
    sheet["attach"] = {"to": "world", "box": [1, 1, 0.01], "position": [0, 0, 0.1]}
    scene = {"timestep": 1 / 60, "gravity": [0, 0, -150], "soft_bodies": {"sheet": sheet}}
    problem = problem_at(scene, 1)
    problem.momentum[:, 1] += 0.3 * problem.mass.value[:, 0, 0]
    return problem


def main() -> None:
    problems = {
        "arch": problem_at("arch", 0.5),
        "pile": problem_at("table_pile", 5),
        "heavy stack": problem_at(scenes.heavy_stack(), 0.5),
    }
    axes, counts = panels(3, 4), np.arange(1, 101)
    choices = {"preconditioner": ("identity", "timestep", "mass"), "linear_solver": SOLVERS}
    header("Residual after 100 iterations, m/s", *choices["preconditioner"], *SOLVERS)
    for column, (name, problem) in enumerate(problems.items()):
        ends = []
        for solver in SOLVERS:
            curve = [linear_residual(problem, solver, int(count)) for count in counts]
            axes[0, column].semilogy(counts, curve, label=solver)
        axes[0, column].set(title=f"{name}: one linear system", xlabel="linear iterations")
        for axis, (option, values) in zip(axes[1:, column], choices.items(), strict=True):
            for value in values:
                curve = [solved(problem, int(n), **{option: value})[0] for n in NEWTON_ITERATIONS]
                axis.semilogy(NEWTON_ITERATIONS, curve, label=value)
                ends.append(curve[-1])
            axis.set(title=f"{name}: {option}", xlabel="Newton iterations")
        row(name, *ends)
    print(f"\nThe pile with step=0.25: {solved(problems['pile'], 100, step=0.25)[0]:.1e} m/s")
    sheet, counts = stretched_sheet(), np.arange(1, 41)
    for on in (False, True):
        curve = [
            solved(sheet, int(n), geometric_stiffness=on, linear_iterations=300)[0] for n in counts
        ]
        axes[0, 3].semilogy(counts, curve, label=str(on).lower())
        print(f"Stretched sheet, geometric stiffness {on}: {curve[-1]:.1e} m/s after 40 iterations")
    axes[0, 3].set(title="sheet: geometric_stiffness", xlabel="Newton iterations")
    axes[0, 3].legend()
    for first, last in zip(axes[:, 0], axes[:, 2], strict=True):
        first.set(ylabel="residual, m/s")
        last.legend()
    for axis in axes[1:, 3]:
        axis.remove()
    save(axes[0, 0].figure, "macklin")
