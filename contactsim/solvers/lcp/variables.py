"""The problem as 0 ≤ z ⊥ w = M z + q ≥ 0, with M never formed.

Most variables are an impulse along one direction of one constraint, and their w is the velocity
that way. A contact has its normal and the directions of a polygon. The others are *limiters*: a
sliding speed, whose w is what friction has left, μ z_normal - Σ z_polygon; or likewise for a bound.
The convex relaxation has no limiter, and its directions are the cone's edges, normal + μ side.

Directions are divided by the root of their mobility, so that M's diagonal is about 1 at any mass.
"""

import math
from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.small import (
    ONES,
    ZERO,
    Vec3,
    diagonal,
    dot,
    load,
    load_mat,
    put,
    store,
    times,
    vec,
)
from contactsim.numerics.sparse import row_times
from contactsim.numerics.vectors import clear
from contactsim.solvers.problem import CONTACT, Problem
from contactsim.solvers.response import push
from contactsim.solvers.sweeps import Sweeps, rate_of

VARIABLE = np.dtype(
    [
        ("constraint", int),
        ("direction", float, 3),  # zero for a limiter
        ("root", float),  # of the mobility: z or w, times this, is in m/s
        ("limiter", int),  # the variable that limits this one, or -1
        ("allowance", float),  # what it adds to its limiter's w: μ for a normal, and else -1
        ("room", float),  # a limiter's own q
    ],
    align=True,
)


class Variables(NamedTuple):
    """The unknowns of the complementarity problem."""

    items: Array  # of VARIABLE
    used: Array  # (1,)
    base: Array  # (constraints, 3), N s: the impulse when all z are zero


@inlined
def list_variables(problem: Problem, own: Array, sides: int, convex: bool, out: Variables) -> None:
    """Fill `out` with those of every constraint. A friction cone gets so many `sides`."""
    out.used[0] = 0
    for i in range(problem.used[0]):
        w = load_mat(own, i)
        store(out.base, i, ZERO)
        if problem.laws.kind[i] == CONTACT:
            root = math.sqrt((w.x.x + w.y.y + w.z.z) / 3.0)
            _add_contact(i, root, problem.laws.friction[i], sides, convex, out)
        else:
            for k in range(3):
                root = math.sqrt(own[i, k, k] + problem.laws.compliance[i, k])
                _add_bounded(i, k, root, problem.laws.lower[i, k], problem.laws.upper[i, k], out)


@inlined
def _add_contact(
    i: int, root: float, friction: float, sides: int, convex: bool, out: Variables
) -> None:
    normal = Vec3(1.0, 0.0, 0.0)
    limiter = _add(i, ZERO, root, -1, 0.0, out) if friction > 0.0 and not convex else -1
    if friction == 0.0 or not convex:
        _add(i, normal, root, limiter, friction, out)
    for k in range(sides if friction > 0.0 else 0):
        side = Vec3(0.0, math.cos(2.0 * math.pi * k / sides), math.sin(2.0 * math.pi * k / sides))
        _add(i, normal + side * friction if convex else side, root, limiter, -1.0, out)


@inlined
def _add_bounded(i: int, k: int, root: float, lower: float, upper: float, out: Variables) -> None:
    """From the allowed impulse nearest to zero, one variable goes up, and one down."""
    base = out.base[i, k] = min(max(0.0, lower), upper)
    for sign, room in ((1.0, upper - base), (-1.0, base - lower)):
        if room > 0.0:
            limiter = _add(i, ZERO, root, -1, 0.0, out) if room < math.inf else -1
            if limiter >= 0:
                out.items[limiter].room = room * root
            _add(i, diagonal(ONES)[k] * sign, root, limiter, -1.0, out)


@compiled
def _add(i: int, way: Vec3, root: float, limiter: int, allowance: float, out: Variables) -> int:
    item = out.items[out.used[0]]
    item.constraint, item.root, item.limiter, item.allowance = i, root, limiter, allowance
    item.room = 0.0
    put(item.direction, way * (1.0 / root))
    out.used[0] += 1
    return out.used[0] - 1


@compiled
def set_impulses(variables: Variables, z: Array, problem: Problem) -> None:
    """Write the impulses that the values z of the variables stand for."""
    for i in range(problem.used[0]):
        store(problem.impulse, i, load(variables.base, i))
    for a in range(variables.used[0]):
        i, way = variables.items[a].constraint, vec(variables.items[a].direction)
        store(problem.impulse, i, load(problem.impulse, i) + way * z[a])


@compiled
def find_slack(variables: Variables, problem: Problem, sweeps: Sweeps, z: Array, w: Array) -> None:
    """w = M z + q, from the problem's velocities and impulses, which must be those of z."""
    for a in range(variables.used[0]):
        item = variables.items[a]  # a limiter comes before what it limits
        w[a] = item.room + dot(vec(item.direction), rate_of(problem, sweeps, item.constraint))
        if item.limiter >= 0:
            w[item.limiter] += item.allowance * z[a]
            w[a] += z[item.limiter] if item.allowance < 0.0 else 0.0


@compiled
def find_column(variables: Variables, problem: Problem, sweeps: Sweeps, b: int, out: Array) -> None:
    """Column b of M."""
    own, motion = variables.items[b], sweeps.scratch
    clear(motion)
    push(problem.jacobian, sweeps.inverse, own.constraint, vec(own.direction), motion)
    constraint, rate = -1, ZERO
    for a in range(variables.used[0]):
        item = variables.items[a]
        if item.constraint != constraint:
            constraint, rate = item.constraint, row_times(problem.jacobian, item.constraint, motion)
            if constraint == own.constraint:
                rate += times(load(problem.laws.compliance, constraint), vec(own.direction))
        out[a] = dot(vec(item.direction), rate) + (item.limiter == b and item.allowance < 0.0)
    if own.limiter >= 0:
        out[own.limiter] += own.allowance
