"""Green's strain of single tetrahedra, for users to read and to see."""

import numpy as np

from contactsim.numerics.compiler import Array


def green_strain(rest: Array, now: Array) -> Array:
    """(t, 3, 3): (FᵀF - I) / 2, in the axes at rest, from their corners (t, 4, 3)."""
    turned = np.linalg.solve(np.diff(rest, axis=1), np.diff(now, axis=1))  # Fᵀ
    return (turned @ turned.transpose(0, 2, 1) - np.eye(3)) / 2
