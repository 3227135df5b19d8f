"""The arithmetic of a Cholesky factor, in place: L_ij L_jjᵀ = S_ij - Σ L_ik L_jkᵀ. For one lane.

Neighbouring columns whose patterns end alike make a supernode. Their terms of that sum are added
up in registers, so that each later block is read and written once for all of them. Every block is
stored transposed, and an entry is counted back from the end of its column.
"""

import math

import numpy as np

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.quads import Rows, filled, first_three, less_rows, load_block
from contactsim.numerics.small import Mat3, Vec3, load_mat, store_mat, transpose
from contactsim.numerics.sparse import BlockMatrix

SPARE = 3  # blocks past the last one, which are read and not used
_WIDEST = 12  # columns of a supernode: they should stay in the processor's cache
_PIVOT_FLOOR = 1e-14  # of the diagonal entry: below it, a pivot is rounding error


@inlined
def eliminate(columns: BlockMatrix, diagonal: Array, pivot: Array) -> None:
    """`columns` goes from S to L. `pivot` goes from S's `diagonal` blocks to L's, inverted."""
    (start, _, value), first = columns, 0
    for j in range(len(diagonal)):
        count = start[j + 1] - start[j]
        if j > first:
            _update(columns, pivot, first, j, count + 1)
        root = inverse_root(load_mat(pivot, j), load_mat(diagonal, j))
        store_mat(pivot, j, root)
        for entry in range(start[j], start[j + 1]):
            store_mat(value, entry, root @ load_mat(value, entry))
        if j + 1 - first == _WIDEST or not _leads_on(columns, j):
            for back in range(count, 0, -1):
                _update(columns, pivot, first, j + 1, back)
            first = j + 1


@inlined
def _leads_on(columns: BlockMatrix, j: int) -> bool:
    """Whether column j's pattern is j + 1, and then that column's."""
    start, count = columns.start, columns.start[j + 1] - columns.start[j]
    return count > 0 and columns.column[start[j]] == j + 1 and start[j + 2] - start[j + 1] < count


@compiled
def _update(columns: BlockMatrix, pivot: Array, first: int, end: int, back: int) -> None:
    """Take the terms of columns `first` up to `end` from the one that their entry `back` names."""
    start, row, value = columns
    j = row[start[end] - back]
    place = start[j]
    for top in range(back, 0, -3):
        a = b = c = (filled(0.0), filled(0.0), filled(0.0))
        for k in range(first, end):
            own, entry = transpose(load_mat(value, start[k + 1] - back)), start[k + 1] - top
            a = _less_product(a, own, load_block(value, entry))
            b = _less_product(b, own, load_block(value, entry + 1))
            c = _less_product(c, own, load_block(value, entry + 2))
        entry = start[end] - top
        if top == back:
            _add(a, pivot, j)
        else:
            place = _add_at(a, row[entry], place, columns)
        if top > 1:
            place = _add_at(b, row[entry + 1], place, columns)
        if top > 2:
            place = _add_at(c, row[entry + 2], place, columns)


@inlined
def _less_product(start: Rows, left: Mat3, right: Rows) -> Rows:
    return (
        less_rows(start[0], left.x, right),
        less_rows(start[1], left.y, right),
        less_rows(start[2], left.z, right),
    )


@inlined
def _add_at(block: Rows, row: int, place: int, columns: BlockMatrix) -> int:
    """To the first entry from `place` on that is of this row. Returns the one after it."""
    while columns.column[np.uint64(place)] != row:
        place += 1
    _add(block, columns.value, place)
    return place + 1


@inlined
def _add(block: Rows, value: Array, entry: int) -> None:
    change = Mat3(first_three(block[0]), first_three(block[1]), first_three(block[2]))
    store_mat(value, entry, load_mat(value, entry) + change)


@inlined
def inverse_root(a: Mat3, original: Mat3) -> Mat3:
    """L⁻¹ for L Lᵀ = a. Pivots lost to rounding are held at a share of `original`'s diagonal."""
    x = 1.0 / math.sqrt(max(a.x.x, _PIVOT_FLOOR * original.x.x))
    yx, zx = a.y.x * x, a.z.x * x
    y = 1.0 / math.sqrt(max(a.y.y - yx * yx, _PIVOT_FLOOR * original.y.y))
    zy = (a.z.y - zx * yx) * y
    z = 1.0 / math.sqrt(max(a.z.z - zx * zx - zy * zy, _PIVOT_FLOOR * original.z.z))
    first, second = Vec3(x, 0.0, 0.0), Vec3(-yx * x * y, y, 0.0)
    return Mat3(first, second, (Vec3(0.0, 0.0, 1.0) - first * zx - second * zy) * z)
