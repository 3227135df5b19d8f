"""Mass properties of the solid within a surface, at a density of one."""

from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.surface import areas_of


class Bulk(NamedTuple):
    """A solid's volume, centre, and inertia for each kg."""

    volume: float
    centre: Array  # (3,)
    gyration: Array  # (3, 3), m²: the inertia about the centre, for each kilogram


def solid_bulk(closed: Array) -> Bulk:
    """Each triangle spans a tetrahedron with one common point. Their signed volumes add up."""
    apex = np.broadcast_to(closed.mean(axis=(0, 1)), (len(closed), 1, 3))
    return _sum_simplices(np.concatenate([closed, apex], axis=1), np.linalg.det(closed - apex) / 6)


def sheet_bulk(triangles: Array, thickness: float) -> Bulk:
    """Of (t, 3, 3) triangles with a thickness, in m."""
    return _sum_simplices(triangles, areas_of(triangles) * thickness)


def _sum_simplices(corners: Array, volumes: Array) -> Bulk:
    """Over a simplex of n corners c, the mean of x xᵀ is (Σ c cᵀ + Σ c Σ cᵀ) / n (n + 1)."""
    n, shares = corners.shape[1], volumes / volumes.sum()
    centre = shares @ corners.mean(axis=1)
    arms = corners - centre
    arms = np.concatenate([arms, arms.sum(axis=1, keepdims=True)], axis=1)
    spread = np.einsum("s,sci,scj->ij", shares, arms, arms) / (n * (n + 1))
    return Bulk(float(volumes.sum()), centre, np.trace(spread) * np.eye(3) - spread)
