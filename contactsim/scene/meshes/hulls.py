"""Convex hulls of points that may be flat, or too many."""

import numpy as np
from scipy.spatial import ConvexHull

from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.distance_field import spread
from contactsim.scene.meshes.surface import areas_of

_FEW = 64  # a hull with no more vertices is left exact


def solid_hull(points: Array, thickness: float) -> ConvexHull:
    """Where the points span less than `thickness`, one more is added to make that up."""
    centre = points.mean(axis=0)
    axes = np.linalg.eigh((points - centre).T @ (points - centre))[1].T
    thin = np.ptp(points @ axes.T, axis=0) < thickness / 2
    return ConvexHull(np.vstack([points, centre + thickness * axes[thin]]), qhull_options="Q12")


def corners_of(hull: ConvexHull) -> Array:
    """(n, 3), m."""
    return hull.points[hull.vertices]


def heights(hull: ConvexHull, points: Array) -> Array:
    """(points, facets): how far each point is above each facet's plane."""
    return points @ hull.equations[:, :3].T + hull.equations[:, 3]


def points_on(hull: ConvexHull, spacing: float, random: np.random.Generator) -> Array:
    """Random points of the hull's surface, about `spacing` apart, and some on every facet."""
    facets = hull.points[hull.simplices]
    facet, _ = spread(np.ceil(areas_of(facets) / spacing**2).astype(int) + 1)
    return np.einsum("pc,pcx->px", random.dirichlet(np.ones(3), len(facet)), facets[facet])


def simplified(hull: ConvexHull, error: float, thickness: float) -> Array:
    """A few of the hull's corners, whose own hull misses none of the others by over `error`."""
    rest = corners_of(hull)
    if len(rest) <= _FEW:
        return rest
    kept = rest[np.r_[rest.argmin(axis=0), rest.argmax(axis=0)]]
    while True:
        inner = solid_hull(kept, thickness)
        above = heights(inner, rest)
        out = above.max(axis=1) > error
        if not out.any():
            return corners_of(inner)
        rest, above = rest[out], above[out]
        farthest = np.unique(above.argmax(axis=0)[above.argmax(axis=1)])
        kept = np.vstack([kept, rest[farthest]])
