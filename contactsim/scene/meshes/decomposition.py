"""Covers a solid with convex pieces, none of which stands out of it by more than a tolerance.

The piece that stands out most is cut in two, by whichever of a few planes leaves the least empty
space in the halves' hulls. Then neighbours are joined again wherever the tolerance allows. The
planes of the mesh's own faces are among those tried, so a machined part comes out exact.
"""

import heapq
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.cutting import Plane, cut
from contactsim.scene.meshes.distance_field import DistanceField
from contactsim.scene.meshes.hulls import corners_of, heights, points_on, simplified, solid_hull
from contactsim.scene.meshes.surface import (
    Surface,
    area_vectors,
    areas_of,
    make_surface,
    size_of,
    volume_of,
)

_MOST_CELLS = 4e6  # of the distance field
_DETAIL = 1 / 8  # of the tolerance: how much a piece may lose, to have fewer corners
_THICKNESS = 1 / 20  # of the tolerance: that of a flat piece
_TRIANGLES, _PROBES = 64, 128  # how many of each a plane is judged on
_FACES = 4  # how many planes of faces are tried


class Piece(NamedTuple):
    """A part of a solid, with its hull and how far that is from true."""

    triangles: Array  # its share of the surface
    core: Array  # its share of the points inside
    hull: ConvexHull
    outside: Array  # points of the hull's surface that stand out too far, the worst first
    error: float


def tolerance_for(triangles: Array) -> float:
    """1 mm for a mesh of 10 to 25 cm, and in proportion for smaller and larger ones."""
    sides = np.ptp(triangles, axis=(0, 1))
    wanted = np.clip(1e-3, sides.max() / 250, sides.max() / 100)
    return float(max(wanted, np.cbrt(sides.prod() / _MOST_CELLS)))


def decompose(triangles: Array, most_pieces: Array, report: Callable[[float], None]) -> list[Array]:
    """The most that any piece stands out, in m, and then the corners of each piece."""
    surface, tolerance = make_surface(triangles), tolerance_for(triangles)
    thickness, error = _THICKNESS * tolerance, 0.0
    hulls = [solid_hull(triangles.reshape(-1, 3), thickness)]
    if len(surface.caps) or abs(volume_of(surface.triangles) / hulls[0].volume - 1) > 1e-6:
        report(0.0)
        cutter = _Cutter(surface, tolerance, thickness)
        pieces = cutter.cut_up(int(most_pieces), report)
        hulls = cutter.rejoin([piece.hull for piece in pieces])
        error = max(piece.error for piece in pieces)
    return [np.array(error), *(simplified(hull, _DETAIL * tolerance, thickness) for hull in hulls)]


class _Cutter:
    def __init__(self, surface: Surface, tolerance: float, thickness: float) -> None:
        self._triangles, self._tolerance, self._thickness = surface.triangles, tolerance, thickness
        self._field, self._random = DistanceField(surface, tolerance), np.random.default_rng(0)
        self._noise = 1e-6 * size_of(surface.triangles)

    def cut_up(self, most_pieces: int, report: Callable[[float], None]) -> list[Piece]:
        whole, ties = self._piece(self._triangles, self._field.core()), itertools.count()
        queue = [(-whole.error, next(ties), whole)]
        while (worst := queue[0][2]).error > self._tolerance and len(queue) < most_pieces:
            report(max(self._tolerance / worst.error, len(queue) / most_pieces))
            heapq.heappop(queue)
            for half in self._halves(worst):
                heapq.heappush(queue, (-half.error, next(ties), half))
        return [piece for _, _, piece in queue]

    def rejoin(self, hulls: list[ConvexHull]) -> list[ConvexHull]:
        """From the smallest up, each hull joins the first neighbour that it can."""
        waiting, done = sorted(hulls, key=lambda hull: -hull.volume), []
        while waiting:
            hull = waiting.pop()
            for index, other in enumerate(waiting):
                if (both := self._union(hull, other)) is not None:
                    waiting[index] = both
                    break
            else:
                done.append(hull)
        return done

    def _union(self, a: ConvexHull, b: ConvexHull) -> ConvexHull | None:
        if max(*(a.min_bound - b.max_bound), *(b.min_bound - a.max_bound)) > self._noise:
            return None
        ends = [self._random.choice(corners_of(hull), _PROBES) for hull in (a, b)]
        between = ends[0] + (ends[1] - ends[0]) * self._random.random((_PROBES, 1))
        if self._field.at(between).max() > self._tolerance:
            return None
        both = solid_hull(np.vstack([corners_of(a), corners_of(b)]), self._thickness)
        fits = self._field.at(points_on(both, self._tolerance, self._random)) <= self._tolerance
        return both if fits.all() else None

    def _piece(self, triangles: Array, core: Array) -> Piece:
        points = np.vstack([triangles.reshape(-1, 3), self._few(core)])
        hull = solid_hull(points, self._thickness)
        for spacing in (4.0, 1.0):  # a rough look is enough to fail most
            points = points_on(hull, spacing * self._tolerance, self._random)
            if (distance := self._field.at(points)).max() > 2 * self._tolerance:
                break
        if distance.max() <= self._tolerance and len(core) < hull.volume / self._tolerance**3:
            points = self._points_in(hull, points)  # there may be a closed cavity
            distance = np.maximum(distance, self._field.at(points))
        worst = np.argsort(-distance)[: np.count_nonzero(distance > self._tolerance)]
        return Piece(triangles, core, hull, points[worst], float(distance.max()))

    def _few(self, points: Array) -> Array:
        return points[self._random.permutation(len(points))[:_TRIANGLES]]

    def _points_in(self, hull: ConvexHull, on_it: Array) -> Array:
        centre = corners_of(hull).mean(axis=0)
        return centre + (on_it - centre) * np.cbrt(self._random.random((len(on_it), 1)))

    def _halves(self, piece: Piece) -> Iterator[Piece]:
        weight = areas_of(piece.triangles) * self._random.random(len(piece.triangles))
        sample = piece.triangles[np.argsort(-weight)[:_TRIANGLES]]
        within = self._points_in(piece.hull, self._random.choice(piece.outside, 2 * _PROBES))
        empty = np.vstack([piece.outside[:1], within[self._field.at(within) > self._tolerance / 2]])
        facets = piece.hull.simplices[heights(piece.hull, empty).argmax(axis=1)]
        bridges = piece.hull.points[np.unique(facets)]
        planes = self._planes(piece, sample, empty, piece.hull.points[facets[0]])
        plane = min(planes, key=lambda p: self._cost(p, sample, bridges, empty))
        below = piece.core @ plane.normal < plane.offset
        sides = cut(piece.triangles, plane, self._noise)
        for triangles, core in zip(sides, (piece.core[below], piece.core[~below]), strict=True):
            if len(triangles):
                yield self._piece(triangles, core)

    def _planes(self, piece: Piece, sample: Array, empty: Array, facet: Array) -> Iterator[Plane]:
        """Those of large faces that lie in a hollow, and some through the empty space."""
        corners, vectors = corners_of(piece.hull), area_vectors(sample)
        normals = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
        offsets = np.einsum("tx,tx->t", normals, sample[:, 0])
        hollow = (corners @ normals.T - offsets).max(axis=0) > self._tolerance
        if self._field.is_sheet:  # any face may be peeled off
            offsets, hollow = offsets - ~hollow * self._thickness, np.ones_like(hollow)
        faces = np.c_[normals, offsets / self._tolerance][hollow].round(3)
        _, first, count = np.unique(faces, axis=0, return_index=True, return_counts=True)
        for face in np.flatnonzero(hollow)[
            np.sort(first[count > (len(sample) == _TRIANGLES)])[:_FACES]
        ]:
            yield Plane(normals[face], offsets[face])
        centre = empty.mean(axis=0)
        for normal in np.linalg.eigh(np.cov(corners.T))[1].T:
            yield Plane(normal, normal @ centre)
        for edge in facet - np.roll(facet, 1, axis=0):
            normal = edge / np.linalg.norm(edge)
            yield Plane(normal, normal @ empty[0])

    def _cost(self, plane: Plane, sample: Array, bridges: Array, empty: Array) -> float:
        """Of the empty space left in the halves. The power favours even halves where none goes."""
        cost = 0.0
        height = bridges @ plane.normal - plane.offset
        for triangles, sign in zip(cut(sample, plane, self._noise), (-1, 1), strict=True):
            points = np.vstack([triangles.reshape(-1, 3), bridges[sign * height > self._noise]])
            if len(points) == 0:
                return np.inf
            hull = solid_hull(points, self._thickness)
            cost += np.count_nonzero(heights(hull, empty).max(axis=1) < self._noise) ** 1.5
        return cost
