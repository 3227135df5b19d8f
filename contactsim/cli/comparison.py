"""Runs one scene under several methods, and shows how each converges on one of its steps."""

import copy
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from contactsim.engine.devices import bind_solve
from contactsim.errors import SimulationError
from contactsim.numerics.compiler import Array
from contactsim.scene.solver import Solver
from contactsim.simulation import Simulation
from contactsim.solvers.problem import Problem
from contactsim.solvers.stopping import Settings

STEP = np.dtype(
    [
        ("time", float),  # s, simulated
        ("penetration", float),  # m
        ("slip", float),  # m: the farthest that a contact has slid while loaded
        ("residual", float),  # m/s, of the method's own equations
        ("iterations", int),
        ("converged", bool),
        ("seconds", float),  # of wall time
    ]
)
_POINTS = 24  # on a curve of convergence, at most


class Curve(NamedTuple):
    """How a solve converges: (points,) each."""

    iterations: Array
    seconds: Array
    residual: Array  # m/s


@dataclass
class Trial:
    """A simulation, and the figures of the steps that it has taken."""

    sim: Simulation
    failure: str = ""  # why it stopped early
    busiest: Problem | None = None  # of the first step in which most constraints bore load
    _loaded: int = -1
    _steps: list[tuple[float, ...]] = field(default_factory=list)

    @property
    def steps(self) -> Array:
        """(steps,) of STEP."""
        return np.array(self._steps, STEP)

    def step(self) -> None:
        """Take one, and note its figures or why it failed."""
        start = time.perf_counter()
        try:
            self.sim.step()
        except SimulationError as error:
            self.failure = str(error)
            return
        seconds, stats, engine = time.perf_counter() - start, self.sim.stats, self.sim.engine
        slip = engine.state.contacts.filled()["slip"].max(initial=0)
        solve = stats.residual, stats.iterations, stats.converged
        self._steps.append((self.sim.time, stats.penetration, slip, *solve, seconds))
        loaded = engine.problem.impulse[: engine.problem.used[0]].any(axis=1).sum()
        if loaded > self._loaded:
            self.busiest, self._loaded = copy.deepcopy(engine.problem), loaded


def convergence(problem: Problem, solver: Solver) -> Curve:
    """Solve from zero, again and again, with more iterations each time. It overwrites the guess."""
    points = []
    for limit in np.unique(np.geomspace(1, solver.iteration_limit, _POINTS).round()):
        problem.velocity[:] = problem.impulse[:] = 0.0
        settings = Settings(1e-14, 1e-14, int(limit))
        bound = bind_solve(solver, "cpu", problem, settings)
        start = time.perf_counter()
        report = bound()
        points.append((report.iterations, time.perf_counter() - start, report.residual))
        if report.iterations < limit:
            break
    return Curve(*np.transpose(points))
