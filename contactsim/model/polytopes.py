"""The cores of collision shapes, as vertices and polygonal faces."""

import itertools
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph
import scipy.spatial

from contactsim.collision.shapes import FACE_SIZE, Hulls
from contactsim.numerics.compiler import Array

_COPLANAR = 1 - 5e-8  # cosine: an STL file's rounding tilts the triangles of one face this much


class Polytope(NamedTuple):
    vertices: Array  # (v, 3)
    normals: Array  # (f, 3)
    loops: list[Array]  # each face's vertices, in order around it


def segment(length: float) -> Polytope:
    """Along z; a point if it has no length."""
    heights = [-length / 2, length / 2] if length else [0.0]
    return Polytope(np.outer(heights, [0.0, 0.0, 1.0]), np.zeros((0, 3)), [])


def box(sides: Array) -> Polytope:
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    loops = [[4, 6, 7, 5], [2, 3, 7, 6], [1, 5, 7, 3], [0, 1, 3, 2], [0, 4, 5, 1], [0, 2, 6, 4]]
    return Polytope(corners * sides, np.vstack([np.eye(3), -np.eye(3)]), list(np.array(loops)))


def convex_hull(points: Array) -> Polytope:
    """The hull of points that are all on it, with coplanar triangles merged into faces."""
    hull = scipy.spatial.ConvexHull(points)
    normals = hull.equations[:, :3]
    triangle, side = np.nonzero(
        np.einsum("ik,ijk->ij", normals, normals[hull.neighbors]) > _COPLANAR
    )
    joined = (np.ones(len(side)), (triangle, hull.neighbors[triangle, side]))
    graph = scipy.sparse.csr_matrix(joined, shape=(len(normals),) * 2)
    _, face = scipy.sparse.csgraph.connected_components(graph, directed=False)
    corners = points[hull.simplices]
    area = np.linalg.norm(
        np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1
    )
    order = np.lexsort((-area, face))
    groups = np.split(order, np.flatnonzero(np.diff(face[order])) + 1)  # each led by its largest
    loops = [_loop(points, np.unique(hull.simplices[g]), normals[g[0]]) for g in groups]
    return Polytope(points, normals[[group[0] for group in groups]], loops)


def _loop(points: Array, members: Array, normal: Array) -> Array:
    """A face's outline, less the corners that matter least if it has too many."""
    if len(members) == 3:
        return members
    flat = np.delete(points[members], np.abs(normal).argmax(), axis=1)
    loop = members[scipy.spatial.ConvexHull(flat).vertices]
    while len(loop) > FACE_SIZE:
        here = points[loop]
        ears = np.cross(np.roll(here, 1, axis=0) - here, np.roll(here, -1, axis=0) - here)
        loop = np.delete(loop, np.linalg.norm(ears, axis=1).argmin())
    return loop


class HullTable:
    """Collects polytopes into `Hulls`."""

    def __init__(self) -> None:
        self._vertices = list(np.zeros((3, 3)))  # scratch, for soft features
        self._normals: list[Array] = []
        self._loops: list[Array] = []

    def add(self, polytope: Polytope) -> tuple[int, int, int, int]:
        """Returns its range of vertices, and its range of faces."""
        first_vertex, first_face = len(self._vertices), len(self._normals)
        self._vertices += list(polytope.vertices)
        self._normals += list(polytope.normals)
        self._loops += [loop + first_vertex for loop in polytope.loops]
        return first_vertex, len(self._vertices), first_face, len(self._normals)

    def finish(self) -> Hulls:
        return Hulls(
            vertices=np.array(self._vertices),
            planes=np.array(self._normals, float).reshape(-1, 3),
            loop_start=np.cumsum([0, *map(len, self._loops)]),
            loops=np.concatenate([np.zeros(0, int), *self._loops]),
        )
