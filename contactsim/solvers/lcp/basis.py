"""The basis B of Lemke's tableau, w - M z - d z0 = q. Each row holds one basic variable.

A column of B⁻¹ is that of the identity until its row is pivoted on, so only the others are stored.
Of N pairs, w_a is numbered a, z_a is N + a, and z0 is 2 N.
"""

from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, compiled, inlined

_LEAST_PIVOT = 1e-12  # as a share of the column's largest entry


class Basis(NamedTuple):
    """The basic variables of Lemke's method, and the inverse of their columns."""

    variable: Array  # (N,), the one in each row
    value: Array  # (N,), its value
    place: Array  # (N,): where each column of B⁻¹ is stored, or -1
    stored: Array  # (1,), how many are
    columns: Array  # flat, N numbers for each
    direction: Array  # (N,), B⁻¹ times the entering variable's column


def make_basis(size: int) -> Basis:
    """For up to so many variables."""
    variable, place = np.zeros((2, size), int)
    value, direction = np.zeros((2, size))
    return Basis(variable, value, place, np.zeros(1, int), np.zeros(size * size), direction)


@inlined
def reset_basis(basis: Basis, q: Array, size: int) -> None:
    """Start with every slack variable basic, at its q."""
    basis.stored[0] = 0
    for a in range(size):
        basis.variable[a], basis.value[a], basis.place[a] = a, q[a], -1


@compiled
def find_direction(basis: Basis, column: Array, size: int) -> None:
    """Set `direction` to how the basic variables change as a column enters."""
    direction = basis.direction[:size]
    for a in range(size):
        direction[a] = column[a] if basis.place[a] < 0 else 0.0
    for a in range(size):
        if basis.place[a] >= 0 and column[a] != 0.0:
            _add_multiple(column[a], basis.columns[basis.place[a] * size :], direction)


@inlined
def blocking_row(basis: Basis, size: int) -> int:
    """The first row whose value the entering variable brings to zero, or -1 if none does."""
    largest, row, least = 0.0, -1, np.inf
    for a in range(size):
        largest = max(largest, abs(basis.direction[a]))
    for a in range(size):
        if basis.direction[a] > _LEAST_PIVOT * largest:
            ratio = max(basis.value[a], 0.0) / basis.direction[a]
            if ratio < least:
                row, least = a, ratio
    return row


@compiled
def pivot(basis: Basis, row: int, entering: int, size: int) -> int:
    """Returns the variable that leaves."""
    if basis.place[row] < 0:
        basis.place[row] = basis.stored[0]
        basis.stored[0] += 1
        for a in range(size):
            basis.columns[basis.place[row] * size + a] = a == row
    for k in range(basis.stored[0]):
        _eliminate(basis.direction, row, basis.columns[k * size : (k + 1) * size])
    _eliminate(basis.direction, row, basis.value[:size])
    leaving, basis.variable[row] = basis.variable[row], entering
    return leaving


@inlined
def _eliminate(direction: Array, row: int, column: Array) -> None:
    if column[row] != 0.0:
        share = column[row] / direction[row]
        _add_multiple(-share, direction, column)
        column[row] = share


@inlined
def _add_multiple(share: float, x: Array, out: Array) -> None:
    for a in range(len(out)):
        out[a] += share * x[a]
