"""Cuts triangles by a plane."""

from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.surface import area_vectors


class Plane(NamedTuple):
    """A plane to cut along, by its normal and its offset in m."""

    normal: Array  # (3,), of unit length
    offset: float  # m, along it


def cut(triangles: Array, plane: Plane, noise: float) -> tuple[Array, Array]:
    """The triangles below and above. One that lies in the plane stays with the solid behind it."""
    height = triangles @ plane.normal - plane.offset
    height[np.abs(height) < noise] = 0.0
    below, above = (height < 0).any(axis=1), (height > 0).any(axis=1)
    crossing, flat = below & above, ~(below | above)
    if flat.any():
        below[flat] = area_vectors(triangles[flat]) @ plane.normal > 0
    parts, lower = _cut_through(triangles[crossing], height[crossing])
    return (
        np.concatenate([triangles[below & ~crossing], parts[lower]]),
        np.concatenate([triangles[~below], parts[~lower]]),
    )


def _cut_through(triangles: Array, height: Array) -> tuple[Array, Array]:
    """Three triangles for each: a tip, and two on the other side. Also which lie below."""
    tip_below = (height < 0).sum(axis=1) == 1
    tip = np.where(tip_below, height.argmin(axis=1), height.argmax(axis=1))
    corners = np.arange(len(tip)), (tip + np.arange(3)[:, None]) % 3
    (a, b, c), (ha, hb, hc) = triangles[corners], height[corners][:, :, None]
    ab, ac = a + (b - a) * (ha / (ha - hb)), a + (c - a) * (ha / (ha - hc))
    parts = np.array([[a, ab, ac], [ab, b, c], [ab, c, ac]]).transpose(0, 2, 1, 3).reshape(-1, 3, 3)
    real = np.concatenate([ha, hb, hc])[:, 0] != 0.0  # a corner in the plane leaves only two
    return parts[real], np.concatenate([tip_below, ~tip_below, ~tip_below])[real]
