"""Spreads a patch's point forces over its area, keeping their sum and their moments.

Hard contact gives forces at a patch's corners, or at a soft body's vertices. A tactile sensor is
finer than that. All points are in the sensor's plane, and forces are shear, shear and pressing.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
import scipy.spatial

from contactsim.numerics.compiler import Array

_MOST_SAMPLES = 20_000
_SLIVER = 1e-4  # a patch narrower than this share of its length is a line


class Footprint(NamedTuple):
    """The loaded part of a soft surface."""

    points: Array  # (n, 2)
    forces: Array  # (n, 3)
    triangles: Array  # (t, 3)


def spread(
    points: Array, forces: Array, spacing: float, soft: Footprint | None = None
) -> tuple[Array, Array]:
    """Many small forces, about `spacing` apart, and their points.

    Between rigid shapes the pressure is as even as its centre allows. On a soft surface it is
    interpolated between the vertices.
    """
    pressing, centre = forces[:, 2].sum(), forces[:, 2] @ points / forces[:, 2].sum()
    if soft:
        samples, weights, corners, shares = _sample(soft.points, soft.triangles, spacing)
        shares = shares * weights[:, None]
        areas = np.bincount(corners.ravel(), shares.ravel())
        parts = np.einsum("sk,skj->sj", shares / areas[corners], soft.forces[corners])
    else:
        samples, weights, _, _ = _sample(points, _simplices(points), spacing)
        parts = np.outer(weights / weights.sum(), forces.sum(axis=0))
    arms = samples - centre
    tilted = _tilt(parts[:, 2] / pressing, arms)
    parts *= (tilted * pressing / np.maximum(parts[:, 2], 1e-300))[:, None]
    parts[:, :2] += np.outer(tilted, forces[:, :2].sum(axis=0) - parts[:, :2].sum(axis=0))
    swirl = tilted[:, None] * (arms - tilted @ arms)[:, ::-1] * (-1, 1)
    missing = twist_of(points - centre, forces) - twist_of(arms, parts)
    parts[:, :2] += swirl * missing / (twist_of(arms, swirl) + (1e-3 * spacing) ** 2)
    return samples, parts


def twist_of(arms: Array, forces: Array) -> float:
    """The moment about the normal."""
    return float(arms[:, 0] @ forces[:, 1] - arms[:, 1] @ forces[:, 0])


def _sample(points: Array, simplices: Array, spacing: float) -> tuple[Array, Array, Array, Array]:
    """Samples, the area of each, and the three points that each lies between, with its shares.

    The points themselves are samples too, of next to no area.
    """
    sides = points[simplices] - points[np.roll(simplices, 1, axis=1)]
    lengths, dimension = np.linalg.norm(sides, axis=2), simplices.shape[1] - 1
    sizes = 1e-100 + (np.abs(np.linalg.det(sides[:, :2])) if dimension == 2 else lengths[:, 0])
    most = (_MOST_SAMPLES / max(len(sizes), 1)) ** (1 / dimension)
    lattice = _lattice(dimension, math.ceil(min(lengths.max(initial=0) / spacing + 1, most)))
    padded = np.repeat(simplices[:, [0, 1, -1]], len(lattice), axis=0)
    corners = np.vstack([padded, np.arange(len(points))[:, None].repeat(3, axis=1)])
    shares = np.vstack([np.tile(lattice, (len(sizes), 1)), np.eye(3)[[0] * len(points)]])
    weights = np.repeat(sizes, len(lattice))
    weights = np.append(weights, np.full(len(points), 1e-3 * weights.max(initial=1e-100)))
    return np.einsum("sk,skj->sj", shares, points[corners]), weights, corners, shares


def _simplices(points: Array) -> Array:
    """Triangles that join the points, or segments if they lie in a line."""
    _, widths, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    if len(points) > 2 and widths[1] > _SLIVER * widths[0] > 0:
        return scipy.spatial.Delaunay(points - points.mean(axis=0)).simplices
    order = np.argsort(points @ axes[0])
    return np.column_stack([order[:-1], order[1:]])


def _lattice(dimension: int, cuts: int) -> Array:
    """(k, 3): the middles of the equal parts of a segment or triangle, as shares of its corners."""
    if dimension == 1:
        along = (np.arange(cuts) + 0.5) / cuts
        return np.column_stack([along, 1 - along, 0 * along])
    grid = np.array([*itertools.product(range(cuts), repeat=2)])
    middles = np.vstack([grid + 1 / 3, grid + 2 / 3]) / cuts
    middles = middles[middles.sum(axis=1) < 1]
    return np.column_stack([middles, 1 - middles.sum(axis=1)])


def _tilt(shares: Array, arms: Array) -> Array:
    """Shares x exp(a · arm), summing to one, with the a that balances them about zero."""
    arms = arms / (np.abs(arms).max() or 1.0)
    for _ in range(100):
        shares = shares / shares.sum()
        mean = shares @ arms
        if np.abs(mean).max() < 1e-9:
            break
        scatter = ((arms - mean).T * shares) @ (arms - mean) + 1e-14 * np.eye(2)
        exponents = arms @ np.linalg.solve(scatter, -mean)
        rise = (exponents - shares @ exponents).max()
        shares = shares * np.exp((exponents - exponents.max()) / max(1.0, rise / 2))
    return shares / shares.sum()
