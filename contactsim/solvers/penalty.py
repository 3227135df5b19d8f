"""Drumwright's multi-point penalty (2008). At each of a pair's r bottom points, with depth d:

    force = max(kp d + kv approach + ki I, 0) / r,    I ← forgetting I + the pair's greatest depth

The force is explicit. Impacts get impulses instead; those, friction and the joints' rows are found
by projected Gauss-Seidel sweeps.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, Kernel, compiled, inlined
from contactsim.numerics.small import Vec3, cross, dot, load, load_mat, store
from contactsim.solvers.method import Method, Options, within_bounds
from contactsim.solvers.problem import CONTACT, Problem
from contactsim.solvers.projections import project
from contactsim.solvers.residuals import size_of
from contactsim.solvers.response import find_velocity, push
from contactsim.solvers.stopping import NOTES, Settings, begin_solve, finishes
from contactsim.solvers.sweeps import Sweeps, begin_sweeps, make_sweeps, rate_of, relax_box

_STABLE_GAINS = Vec3(0.1, 0.2, 0.002)  # kp h²/m, kv h/m and ki h²/m, for a point's own mass m
_JOINT_RECOVERY = 1.0  # m/s or rad/s
_LEAST_REBOUND = 1e-3  # m/s


@dataclass(frozen=True)
class PenaltyOptions(Options):
    """Those of `penalty`."""

    points: Literal["bottom", "deepest"] = "bottom"
    kp: float | None = within_bounds(None, ge=0)
    kv: float | None = within_bounds(None, ge=0)
    ki: float | None = within_bounds(None, ge=0)
    forgetting: float = within_bounds(0.85, ge=0, le=1)
    impact_speed: float = within_bounds(0.05, gt=0)


class Memory(NamedTuple):
    """The pairs of the last step, in order."""

    used: Array  # (1,)
    pair: Array  # (capacity,)
    integral: Array  # (capacity,), I, m


class Work(NamedTuple):
    """The options of `penalty` as numbers, and what it works in."""

    deepest: bool
    gains: Vec3  # kp (N/m), kv (N s/m) and ki (N/m); NaN where not given
    forgetting: float
    impact_speed: float  # m/s
    pressing: Array  # (capacity,), N s: a contact's normal impulse, or NaN in an impact
    integral: Array  # (capacity,): the next I, at a pair's first contact
    memory: Memory
    sweeps: Sweeps
    notes: Array


def make_work(problem: Problem, options: PenaltyOptions) -> Work:
    """For all that the problem can come to hold."""
    capacity, gains = len(problem.impulse), (options.kp, options.kv, options.ki)
    return Work(
        deepest=options.points == "deepest",
        gains=Vec3(*(math.nan if gain is None else float(gain) for gain in gains)),
        forgetting=float(options.forgetting),
        impact_speed=float(options.impact_speed),
        pressing=np.zeros(capacity),
        integral=np.zeros(capacity),
        memory=Memory(np.zeros(1, int), np.zeros(capacity, int), np.zeros(capacity)),
        sweeps=make_sweeps(problem),
        notes=np.zeros(NOTES),
    )


def penalty_solver(problem: Problem, work: Work, settings: Settings) -> None:
    """Set the penalty forces, and then sweep for friction, impacts and joints."""
    sweeps = work.sweeps
    begin_solve(work.notes, settings)
    begin_sweeps(problem, _JOINT_RECOVERY, sweeps)
    _press_pairs(problem, work)
    find_velocity(problem, sweeps.inverse, sweeps.scratch)
    for done in range(1, settings.max_iterations + 1):
        worst = 0.0
        for i in range(problem.used[0]):
            change, error = _relax(problem, work, i)
            store(problem.impulse, i, load(problem.impulse, i) + change)
            push(problem.jacobian, sweeps.inverse, i, change, problem.velocity)
            worst = max(worst, size_of(error))
        if finishes(work.notes, settings, done, worst):
            return


@inlined
def _press_pairs(problem: Problem, work: Work) -> None:
    """Set each contact's `pressing`, and bring the memory up to date."""
    pair, memory, count = problem.sites.pair, work.memory, problem.used[0]
    last = min(memory.used[0], len(memory.pair))
    first = old = 0
    while first < count:
        end = first + 1
        work.integral[first] = 0.0
        if problem.laws.kind[first] == CONTACT:
            while end < count and problem.laws.kind[end] == CONTACT and pair[end] == pair[first]:
                work.integral[end], end = 0.0, end + 1
            while old < last and memory.pair[old] < pair[first]:
                old += 1
            known = old < last and memory.pair[old] == pair[first]
            integral = memory.integral[old] if known else 0.0
            depth = _press(problem, work, first, end, integral)
            work.integral[first] = work.forgetting * integral + depth if depth > 0.0 else 0.0
        first = end
    kept = 0
    for i in range(count):
        if work.integral[i] > 0.0:
            memory.pair[kept], memory.integral[kept], kept = pair[i], work.integral[i], kept + 1
    memory.used[0] = kept


@compiled
def _press(problem: Problem, work: Work, first: int, end: int, integral: float) -> float:
    """For the contacts of one pair. Returns its greatest depth."""
    error, deepest, pressed = problem.laws.error, first, 0
    for i in range(first, end):
        deepest = i if error[i, 0] < error[deepest, 0] else deepest
    for i in range(first, end):
        chosen = i == deepest if work.deepest else _is_at_bottom(problem, first, end, i)
        terms = Vec3(-error[i, 0], problem.sites.approach[i], integral)
        force = dot(_gains(work, i, problem.timestep), terms) if chosen and terms.x > 0.0 else 0.0
        work.pressing[i] = problem.timestep * max(force, 0.0)
        pressed += force > 0.0
    for i in range(first, end):
        store(work.sweeps.bias, i, load(problem.laws.bias, i))
        rebounds = problem.laws.bias[i, 0] < -_LEAST_REBOUND
        if rebounds or problem.sites.approach[i] > work.impact_speed:
            work.pressing[i] = math.nan
        else:
            work.pressing[i] /= max(pressed, 1)
            problem.impulse[i, 0] = work.pressing[i]
    return -error[deepest, 0]


@inlined
def _gains(work: Work, i: int, h: float) -> Vec3:
    given, stable = work.gains, _STABLE_GAINS * (1.0 / (work.sweeps.own[i, 0, 0] * h * h))
    return Vec3(
        stable.x if math.isnan(given.x) else given.x,
        stable.y * h if math.isnan(given.y) else given.y,
        stable.z if math.isnan(given.z) else given.z,
    )


@compiled
def _is_at_bottom(problem: Problem, first: int, end: int, i: int) -> bool:
    """Whether, seen along its normal, point i lies outside the polygon of the deeper ones.

    It does if one of those has all the rest on its left.
    """
    error, point, normal = problem.laws.error, problem.sites.point, load(problem.sites.normal, i)
    deeper = 0
    for j in range(first, end):
        if error[j, 0] < error[i, 0]:
            deeper, left = deeper + 1, cross(normal, load(point, j) - load(point, i))
            outside = True
            for k in range(first, end):
                if k != j and error[k, 0] < error[i, 0]:
                    outside = outside and dot(left, load(point, k) - load(point, i)) >= 0.0
            if outside:
                return True
    return deeper == 0


@inlined
def _relax(problem: Problem, work: Work, i: int) -> tuple[Vec3, Vec3]:
    """The change of p, and that as a velocity."""
    p, rate = load(problem.impulse, i), rate_of(problem, work.sweeps, i)
    if problem.laws.kind[i] != CONTACT:
        return relax_box(problem.laws, work.sweeps.own, i, p, rate, 1.0)
    w, normal = load_mat(work.sweeps.own, i), work.pressing[i]
    if math.isnan(normal):
        normal = max(p.x - rate.x / w.x.x, 0.0)
    rate += w.x * (normal - p.x)
    across = max(w.y.y, w.z.z) + abs(w.y.z)
    change = (
        project(problem.laws, i, Vec3(normal, p.y - rate.y / across, p.z - rate.z / across)) - p
    )
    return change, Vec3(change.x * w.x.x, change.y * across, change.z * across)


PENALTY = Method(PenaltyOptions, Kernel(penalty_solver), make_work)
