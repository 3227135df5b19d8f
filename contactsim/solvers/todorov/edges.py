"""The edges where r(x) has a kink: a contact's plane x_n = 0 and its cone, and a box's bounds."""

import math

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.small import (
    ONES,
    ZERO,
    Vec3,
    combine,
    diagonal,
    dot,
    load,
    norm,
    outer,
    store,
    store_mat,
    unit,
)
from contactsim.solvers.problem import CONTACT
from contactsim.solvers.projections import nearest_on_cone
from contactsim.solvers.todorov.model import Model, matrix_times, slope

MOST_CROSSINGS = 6  # of one constraint's edges, by a line
_ON_EDGE = 1e-9  # the distance that counts as none, as a share of |x|
_CONE = 1  # its place among a contact's edges


@compiled
def find_active_edges(model: Model, x: Array, free: Array, on_cone: Array) -> None:
    """An edge is active if the cost rises on both sides. `free` then projects along it.

    From any other edge, x is nudged to the side that falls faster. r must be that of x.
    """
    for i in range(model.used[0]):
        along, on_cone[i] = diagonal(ONES), False
        for k in range(3):
            own = load(x, i)
            normal, nudge = _edge_normal(model, i, k, own), 2.0 * _ON_EDGE * norm(own) + 1e-100
            if norm(normal) == 0.0:
                continue
            rising = _cost_slope(model, i, own + normal * nudge, normal)
            falling = _cost_slope(model, i, own - normal * nudge, -normal)
            if min(rising, falling) > 0.0:
                along -= outer(normal, normal)
                on_cone[i] = k == _CONE and model.laws.kind[i] == CONTACT
            else:
                store(x, i, own + normal * (nudge if rising < falling else -nudge))
        store_mat(free, i, along)


@compiled
def _cost_slope(model: Model, i: int, x: Vec3, direction: Vec3) -> float:
    pulled = combine(slope(model, i, x), matrix_times(model, i, model.residual))
    return -dot(pulled + load(model.residual, i), direction)


@inlined
def _edge_normal(model: Model, i: int, k: int, x: Vec3) -> Vec3:
    """Zero unless x is on the constraint's k-th edge."""
    laws, near = model.laws, _ON_EDGE * norm(x)
    if laws.kind[i] != CONTACT:
        lower, upper = laws.lower[i, k] * model.scale[i, k], laws.upper[i, k] * model.scale[i, k]
        gap = min(abs(x[k] + lower), abs(x[k] + upper))
        return diagonal(ONES)[k] if lower < upper and gap <= _ON_EDGE * abs(x[k]) else ZERO
    if abs(x.x) <= near:
        return Vec3(1.0, 0.0, 0.0) if k == 0 else ZERO
    across, friction = norm(Vec3(0.0, x.y, x.z)), laws.friction[i]
    if k == _CONE and x.x < 0.0 < min(across, friction) and abs(across + friction * x.x) <= near:
        return unit(Vec3(friction, x.y / across, x.z / across))
    return ZERO


@inlined
def keep_on_cones(model: Model, on_cone: Array, x: Array) -> None:
    """Move each contact that is marked `on_cone` back to its cone's surface."""
    for i in range(model.used[0]):
        if on_cone[i]:
            store(x, i, -nearest_on_cone(-load(x, i), model.laws.friction[i]))


@compiled
def find_crossings(model: Model, start: Array, end: Array, out: Array) -> int:
    """List in order 0, the shares of the way at which the line meets an edge, and 1."""
    laws, count = model.laws, 1
    out[0] = 0.0
    for i in range(model.used[0]):
        x, way = load(start, i), load(end, i) - load(start, i)
        if laws.kind[i] != CONTACT:
            for k in range(3):
                if laws.lower[i, k] < laws.upper[i, k]:
                    for bound in (laws.lower[i, k], laws.upper[i, k]):
                        count = _insert(-(bound * model.scale[i, k] + x[k]) / way[k], count, out)
            continue
        count = _insert(-x.x / way.x, count, out)
        square = laws.friction[i] ** 2  # |x_t|² = μ² x_n², as a s² + 2 b s + c = 0
        a, b, c = _cone_form(way, way, square), _cone_form(x, way, square), _cone_form(x, x, square)
        if b * b > a * c:
            larger = -b - math.copysign(math.sqrt(b * b - a * c), b)
            for share in (larger / a, c / larger):
                if x.x + share * way.x < 0.0:
                    count = _insert(share, count, out)
    out[count] = 1.0
    return count + 1


@inlined
def _cone_form(a: Vec3, b: Vec3, square: float) -> float:
    return a.y * b.y + a.z * b.z - square * a.x * b.x


@compiled
def _insert(share: float, count: int, out: Array) -> int:
    if not 0.0 < share < 1.0:
        return count
    place = count
    while out[place - 1] > share:
        out[place], place = out[place - 1], place - 1
    out[place] = share
    return count + 1
