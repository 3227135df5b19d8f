"""Preconditioned conjugate gradients: the GPU's linear solver, in which all lanes share the work.

The leading blocks of S are few and tightly coupled, so the preconditioner inverts them together,
densely. For the rest it inverts the 3 x 3 diagonal blocks. With leading blocks alone it is exact.
"""

from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.lanes import barrier, keep_apart, lane, lanes
from contactsim.numerics.small import (
    ZERO,
    Mat3,
    combine,
    diagonal,
    load,
    load_mat,
    store,
    store_mat,
)
from contactsim.numerics.sparse import System, add_weighted, has_weight, multiply
from contactsim.numerics.supernodes import inverse_root
from contactsim.numerics.vectors import clear, copy, inner_product, mix

_TOLERANCE = 1e-2  # relative, in the preconditioner's norm
_MAX_ITERATIONS = 1000


class ConjugateGradients(NamedTuple):
    """A preconditioner, and the vectors of the iteration."""

    dense: Array  # (3 m, 3 m): the leading part is L D Lᵀ; L⁻¹ below the diagonal, D on it
    halfway: Array  # (3 m,), scratch
    root: Array  # (n, 3, 3), L⁻¹ of each later diagonal block
    residual: Array  # (n, 3), scratch, as are the rest
    direction: Array  # (n, 3)
    image: Array  # (n, 3)
    rows: Array  # (capacity, 3)

    def factor(self, system: System) -> float:
        """Set up the preconditioner. Returns its cost in solves, which is next to none."""
        leading = len(self.dense) // 3
        for i in range(lane(), len(self.root), lanes()):
            if i < leading:
                for j in range(leading):
                    _write_block(_block(system, i, j), i, j, self.dense)
            else:
                block = _block(system, i, i)
                store_mat(self.root, i, inverse_root(block, block))
        barrier()
        _invert_factor(self.dense)
        return 0.0

    def solve(self, system: System, rhs: Array, out: Array) -> None:
        """out ≈ S⁻¹ rhs."""
        keep_apart()
        residual, direction, image = self.residual, self.direction, self.image
        clear(out)
        copy(rhs, len(rhs), residual)
        _precondition(self, residual, direction)
        size = initial = inner_product(residual, direction)
        for _ in range(_MAX_ITERATIONS):
            if not size > _TOLERANCE**2 * initial:
                break
            multiply(system.base, direction, len(image), image)
            rows = self.rows[: system.used[0]]
            add_weighted(system.jacobian, system.transpose, system.weight, direction, rows, image)
            step = size / inner_product(direction, image)
            mix(1.0, out, step, direction, out)
            mix(1.0, residual, -step, image, residual)
            _precondition(self, residual, image)
            previous, size = size, inner_product(residual, image)
            mix(1.0, image, size / previous, direction, direction)


def plan_conjugate_gradients(system: System, leading: int) -> ConjugateGradients:
    """Storage for a system whose `leading` blocks are inverted together."""
    n, m = len(system.base.start) - 1, 3 * leading
    shapes = (m, m), (m,), (n, 3, 3), (n, 3), (n, 3), (n, 3), (len(system.weight), 3)
    return ConjugateGradients(*(np.zeros(shape) for shape in shapes))


@compiled
def _block(system: System, i: int, j: int) -> Mat3:
    """Block (i, j) of S."""
    base, jacobian, transposed, weight, _ = system
    block = diagonal(ZERO)
    for entry in range(base.start[i], base.start[i + 1]):
        if base.column[entry] == j:
            block += load_mat(base.value, entry)
    for link in range(transposed.start[i], transposed.start[i + 1]):
        row = transposed.column[link]
        for entry in range(jacobian.start[row], jacobian.start[row + 1]):
            if jacobian.column[entry] == j and has_weight(weight, row):
                left = load_mat(transposed.value, link) @ load_mat(weight, row)
                block += left @ load_mat(jacobian.value, entry)
    return block


@inlined
def _write_block(block: Mat3, i: int, j: int, dense: Array) -> None:
    for row in range(3):
        for column in range(3):
            dense[3 * i + row, 3 * j + column] = block[row][column]


@compiled
def _invert_factor(a: Array) -> None:
    """Gaussian elimination that keeps the row operations, L⁻¹, in the entries that it clears."""
    for k in range(len(a)):
        for i in range(k + 1 + lane(), len(a), lanes()):
            ratio = a[i, k] / a[k, k]
            for j in range(len(a)):
                a[i, j] -= ratio * a[k, j]
            a[i, k] = -ratio
        barrier()


@compiled
def _precondition(solver: ConjugateGradients, x: Array, out: Array) -> None:
    dense, halfway = solver.dense, solver.halfway
    for i in range(lane(), len(dense), lanes()):
        value = x[i // 3, i % 3]
        for j in range(i):
            value += dense[i, j] * x[j // 3, j % 3]
        halfway[i] = value / abs(dense[i, i])
    barrier()
    for j in range(lane(), len(dense), lanes()):
        value = halfway[j]
        for i in range(j + 1, len(dense)):
            value += dense[i, j] * halfway[i]
        out[j // 3, j % 3] = value
    for i in range(len(dense) // 3 + lane(), len(x), lanes()):
        root = load_mat(solver.root, i)
        store(out, i, combine(root, root @ load(x, i)))
    barrier()
