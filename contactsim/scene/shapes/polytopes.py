"""The cores of collision shapes, as vertices and polygonal faces."""

import itertools
from typing import NamedTuple

import numpy as np
import scipy.spatial

from contactsim.collision.shapes import FACE_SIZE
from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.surface import areas_of, components

_COPLANAR = 1 - 5e-8  # cosine: an STL file's rounding tilts the triangles of one face this much


class Polytope(NamedTuple):
    """Vertices, and the outward normal and the corners of each face."""

    vertices: Array  # (v, 3)
    normals: Array  # (f, 3)
    sizes: Array  # (f,), how many corners each face has
    loops: Array  # the corners of one face after another, in order around each


def segment(length: float) -> Polytope:
    """Along z; a point if it has no length."""
    heights = [-length / 2, length / 2] if length else [0.0]
    return faceless(np.outer(heights, [0.0, 0.0, 1.0]))


def faceless(vertices: Array) -> Polytope:
    """A point or a segment."""
    return Polytope(vertices, np.zeros((0, 3)), np.zeros(0, int), np.zeros(0, int))


def box(sides: Array) -> Polytope:
    """With these sides, in m, about the origin."""
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    loops = [[4, 6, 7, 5], [2, 3, 7, 6], [1, 5, 7, 3], [0, 1, 3, 2], [0, 4, 5, 1], [0, 2, 6, 4]]
    normals = np.vstack([np.eye(3), -np.eye(3)])
    return Polytope(corners * sides, normals, np.full(6, 4), np.ravel(loops))


def convex_hull(points: Array) -> Polytope:
    """The hull of points that are all on it, with coplanar triangles merged into faces."""
    hull = scipy.spatial.ConvexHull(points, qhull_options="Q12")
    normals = hull.equations[:, :3]
    triangle, side = np.nonzero(
        np.einsum("ik,ijk->ij", normals, normals[hull.neighbors]) > _COPLANAR
    )
    face = components(np.c_[triangle, hull.neighbors[triangle, side]], len(normals))
    alone, area = np.bincount(face)[face] == 1, areas_of(points[hull.simplices])
    groups = [np.flatnonzero(face == shared) for shared in np.unique(face[~alone])]
    largest = [group[area[group].argmax()] for group in groups]
    loops = [
        _loop(points, np.unique(hull.simplices[group]), normal)
        for group, normal in zip(groups, normals[largest], strict=True)
    ]
    return Polytope(
        points,
        np.vstack([normals[alone], normals[largest]]),
        np.array([3] * alone.sum() + [len(loop) for loop in loops]),
        np.concatenate([hull.simplices[alone].ravel(), *loops]),
    )


def _loop(points: Array, members: Array, normal: Array) -> Array:
    """A face's outline, less the corners that matter least if it has too many."""
    flat = np.delete(points[members], np.abs(normal).argmax(), axis=1)
    loop = members[np.argsort(np.arctan2(*(flat - flat.mean(axis=0)).T))]
    while len(loop) > 3:
        here = points[loop]
        before, after = here - np.roll(here, 1, axis=0), np.roll(here, -1, axis=0) - here
        ears = np.cross(before, after) @ normal
        ears *= np.sign(ears.sum())
        if len(loop) <= FACE_SIZE and ears.min() > 0:
            break
        loop = np.delete(loop, ears.argmin())
    return loop
