"""Cone complementarity, after Tasora and Anitescu (2011): a matrix-free fixed-point iteration.

    p ← λ Π(p - ω η u) + (1 - λ) p,    η = 3 / trace W_ii

Π is the nearest point of the friction cone. That makes the problem convex, at a price: a contact
that slides at speed s keeps a gap of friction x s x timestep.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, Kernel, compiled, inlined
from contactsim.numerics.lanes import lane, lanes, largest
from contactsim.numerics.small import Vec3, inner, load, load_mat, store
from contactsim.solvers.method import Method, Options, within_bounds
from contactsim.solvers.problem import CONTACT, Problem
from contactsim.solvers.projections import nearest_in_cone
from contactsim.solvers.residuals import size_of
from contactsim.solvers.response import find_velocity, push
from contactsim.solvers.stopping import NOTES, Settings, begin_solve, finishes
from contactsim.solvers.sweeps import Sweeps, begin_sweeps, make_sweeps, rate_of, relax_box

_STABLE = 1.95  # η |W_ii| stays under this: a slender body's contact would diverge past 2


@dataclass(frozen=True)
class CcpOptions(Options):
    """Those of `ccp`."""

    sweep: Literal["gauss_seidel", "jacobi"] = "gauss_seidel"
    omega: float | None = within_bounds(None, gt=0, le=2)
    smoothing: float = within_bounds(1.0, gt=0, le=1)
    recovery_speed: float = within_bounds(0.2, ge=0)
    post_stabilisation: bool = False
    warm_start: bool = True

    @property
    def projects(self) -> bool:
        return self.post_stabilisation

    @property
    def lifts(self) -> bool:
        return True


class Work(NamedTuple):
    """The options of `ccp` as numbers, and what it works in."""

    jacobi: bool
    omega: float
    smoothing: float  # λ
    recovery_speed: float  # m/s
    warm_start: bool
    sweeps: Sweeps
    notes: Array


def make_work(problem: Problem, options: CcpOptions) -> Work:
    """For all that the problem can come to hold."""
    jacobi = options.sweep == "jacobi"
    return Work(
        jacobi=jacobi,
        omega=float(options.omega or (0.2 if jacobi else 1.0)),
        smoothing=float(options.smoothing),
        recovery_speed=float(0 if options.post_stabilisation else options.recovery_speed),
        warm_start=options.warm_start,
        sweeps=make_sweeps(problem),
        notes=np.zeros(NOTES),
    )


@compiled
def ccp_solver(problem: Problem, work: Work, settings: Settings) -> None:
    """Jacobi's sweep is shared among the lanes. Gauss-Seidel's is the first lane's alone."""
    sweeps, count = work.sweeps, problem.used[0]
    begin_solve(work.notes, settings)
    begin_sweeps(problem, work.recovery_speed, sweeps)
    for i in range(lane(), count, lanes()):
        store(problem.impulse, i, load(problem.impulse, i) * (1.0 if work.warm_start else 0.0))
    find_velocity(problem, sweeps.inverse, sweeps.scratch)
    first, stride = (lane(), lanes()) if work.jacobi else (0 if lane() == 0 else count, 1)
    for done in range(1, settings.max_iterations + 1):
        worst = 0.0
        for i in range(first, count, stride):
            change, error = _relax(problem, work, i)
            store(problem.impulse, i, load(problem.impulse, i) + change * work.smoothing)
            if not work.jacobi:
                push(problem.jacobian, sweeps.inverse, i, change * work.smoothing, problem.velocity)
            worst = max(worst, size_of(error))
        if work.jacobi:
            find_velocity(problem, sweeps.inverse, sweeps.scratch)
        if finishes(work.notes, settings, done, largest(worst)):
            return


@inlined
def _relax(problem: Problem, work: Work, i: int) -> tuple[Vec3, Vec3]:
    """Π(p - ω η u) - p, and that as a velocity."""
    p, rate = load(problem.impulse, i), rate_of(problem, work.sweeps, i)
    if problem.laws.kind[i] != CONTACT:
        return relax_box(problem.laws, work.sweeps.own, i, p, rate, work.omega)
    w = load_mat(work.sweeps.own, i)
    step = work.omega * min(3.0 / (w.x.x + w.y.y + w.z.z), _STABLE / math.sqrt(inner(w, w)))
    change = nearest_in_cone(p - rate * step, problem.laws.friction[i]) - p
    return change, change * (1.0 / step)


CCP = Method(CcpOptions, Kernel(ccp_solver), make_work, lanes=True)
