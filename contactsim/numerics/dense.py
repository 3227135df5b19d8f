"""Dense linear algebra, for one lane."""

import math

from contactsim.numerics.compiler import Array, compiled, inlined

_PIVOT_FLOOR = 1e-15  # of the diagonal entry: below it, a pivot is rounding error


@inlined
def leading_dot(a: Array, b: Array, size: int) -> float:
    """Of the first `size` numbers of each. Two sums keep the processor's adders busy."""
    even = odd = 0.0
    for k in range(size // 2):
        even, odd = even + a[2 * k] * b[2 * k], odd + a[2 * k + 1] * b[2 * k + 1]
    return even + odd + (a[size - 1] * b[size - 1] if size % 2 else 0.0)


@compiled
def solve_definite(matrix: Array, size: int, x: Array) -> None:
    """x ← matrix⁻¹ x. The lower triangle is read, and is left as its Cholesky factor."""
    for i in range(size):
        row = matrix[i]
        for j in range(i):
            row[j] = (row[j] - leading_dot(row, matrix[j], j)) / matrix[j, j]
        row[i] = math.sqrt(max(row[i] - leading_dot(row, row, i), _PIVOT_FLOOR * row[i]))
        x[i] = (x[i] - leading_dot(row, x, i)) / row[i]
    for i in range(size - 1, -1, -1):
        x[i] /= matrix[i, i]
        for j in range(i):
            x[j] -= matrix[i, j] * x[i]
