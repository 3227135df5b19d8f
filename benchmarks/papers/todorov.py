"""Table 1 and the ball-drop test of Todorov (2010)."""

import numpy as np

from benchmarks.papers.report import header, row
from contactsim import Simulation
from contactsim.solvers.stopping import Settings
from contactsim.solvers.todorov.method import ACCEPTED, TODOROV, TodorovOptions
from reference import piles
from reference.paper_trials import shock

PAPER = {  # by friction, and then for 5, 10 and 15 balls: iterations, and % of Newton points
    0.1: ((3.8, 99), (4.8, 98), (6.5, 90)),
    0.5: ((2.6, 95), (5.3, 85), (7.5, 73)),
    1.0: ((2.8, 90), (4.9, 71), (10.2, 60)),
    2.0: ((2.9, 88), (4.6, 71), (16.2, 55)),
}


def run(seed: int, balls: int, friction: float) -> tuple[float, ...]:
    """Median iterations, the shares of Newton points and of missed steps, and mean contacts."""
    rng = np.random.default_rng(seed)
    scene = piles.balls_in_box(rng, rng.uniform(0.035, 0.05, balls), 0.35, friction, 0.005)
    for name in list(scene["bodies"])[:balls]:
        scene["bodies"][name]["velocity"] = rng.normal(0, 0.5, 3)
    sim, steps = Simulation(scene), []
    for _ in range(200):
        sim.step()
        problem = sim.engine.problem
        solver = TODOROV.cpu_solver(problem, Settings(1e-6, 1e-6, 100), TodorovOptions(False))
        report = solver.solve()
        notes = report.iterations, solver.work.notes[ACCEPTED], not report.converged
        steps.append((*notes, len(sim.contacts)))
    iterations, accepted, missed, contacts = np.transpose(steps)
    return np.median(iterations), accepted.sum() / iterations.sum(), missed.mean(), contacts.mean()


def main() -> None:
    header("Friction", "Balls", "Contacts", "Iterations", "Newton points, %", "Unconverged, %")
    for friction, cells in PAPER.items():
        for balls, paper in zip((5, 10, 15), cells, strict=True):
            runs = [run(seed, balls, friction) for seed in range(10)]
            iterations, accepted, missed, contacts = np.mean(runs, axis=0)
            beside = f"{iterations:.1f} ({paper[0]})", f"{100 * accepted:.0f} ({paper[1]})"
            row(friction, balls, f"{contacts:.0f}", *beside, f"{100 * missed:.1f}")
    print("\nShock: {:.1e} m/s is left after one step of {} iterations.".format(*shock()))
