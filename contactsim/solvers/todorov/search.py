"""The edge-aware line search: between two edges the cost is smooth, and a cubic is fitted to it."""

import math

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.vectors import copy, mix
from contactsim.solvers.todorov.edges import find_crossings
from contactsim.solvers.todorov.model import Model, evaluate


@compiled
def search(
    model: Model, ends: tuple[Array, Array], least: float, shares: Array, trial: Array, best: Array
) -> float:
    """If a point between the `ends` costs less than `least`, put it in `best`. Returns the cost."""
    last, chosen = _cost_at(model, ends, 0.0, trial), -1.0
    for k in range(1, find_crossings(model, ends[0], ends[1], shares)):
        low, third = shares[k - 1], (shares[k] - shares[k - 1]) / 3.0
        near = _cost_at(model, ends, low + third, trial)
        far = _cost_at(model, ends, low + 2.0 * third, trial)
        end = _cost_at(model, ends, shares[k], trial)
        share = low + third * _cubic_minimum(last, near, far, end)
        inside = _cost_at(model, ends, share, trial) if low < share < shares[k] else math.inf
        for cost, place in ((end, shares[k]), (inside, share), (near, low + third)):
            if cost < least:
                least, chosen = cost, place
        last = end
    if chosen >= 0.0:
        _cost_at(model, ends, chosen, trial)
        copy(trial, model.used[0], best)
    return least


@compiled
def _cost_at(model: Model, ends: tuple[Array, Array], share: float, trial: Array) -> float:
    mix(1.0 - share, ends[0], share, ends[1], trial[: model.used[0]])
    return evaluate(model, trial)


@inlined
def _cubic_minimum(y0: float, y1: float, y2: float, y3: float) -> float:
    """Of the cubic through these at 0, 1, 2 and 3, whose slope is a t² + b t + c. Or -1."""
    second, third = y2 - 2.0 * y1 + y0, y3 - 3.0 * y2 + 3.0 * y1 - y0
    a, b, c = third / 2.0, second - third, y1 - y0 - second / 2.0 + third / 3.0
    square = b * b - 4.0 * a * c
    return -2.0 * c / (b + math.sqrt(square)) if square > 0.0 else -1.0
