"""The distance from a surface, on a grid."""

import numpy as np
import scipy.ndimage
import scipy.spatial

from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.surface import OPEN, Surface, area_vectors

_MARGIN = np.array([2.1370581, 2.2718282, 2.3141593])  # cells; odd, so no edge meets a grid line
_BLUR = 0.4  # cells: what interpolation adds to a distance that does not change its sign


class DistanceField:
    """In m, negative inside. It is right to about a third of a cell."""

    def __init__(self, surface: Surface, cell: float) -> None:
        self.cell, self._origin = cell, surface.triangles.min(axis=(0, 1)) - _MARGIN * cell
        triangles = (surface.triangles - self._origin) / cell
        shape = tuple(np.ceil(triangles.max(axis=(0, 1))).astype(int) + 3)
        distance = _distance_to(_samples(triangles), shape)
        inside = _winding_number((surface.closed - self._origin) / cell, shape) != 0
        self.is_sheet = len(surface.caps) > 0 and _open_share(inside, distance) > OPEN
        signed = distance - _BLUR if self.is_sheet else np.where(inside, -distance, distance)
        self._values = cell * signed

    def at(self, points: Array) -> Array:
        """(n,), m: its value at (n, 3) points."""
        return scipy.ndimage.map_coordinates(
            self._values, (points - self._origin).T / self.cell, order=1, mode="nearest"
        )

    def core(self) -> Array:
        """Points on a coarser grid that are well inside."""
        return self._origin + 3 * self.cell * np.argwhere(self._values[::3, ::3, ::3] < -self.cell)


def spread(counts: Array) -> tuple[Array, Array]:
    """Each index repeated `counts` times, and beside it 0, 1, 2 and so on."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _whole_numbers(low: Array, high: Array) -> tuple[Array, Array]:
    """Those in each of many ranges, and before them the range that each is in."""
    owner, rank = spread((np.ceil(high) - np.ceil(low)).astype(int))
    return owner, np.ceil(low)[owner] + rank


def _point_at(a: Array, b: Array, axis: int, value: Array) -> Array:
    """Where each line from a to b has a value along an axis."""
    return a + (b - a) * ((value - a[:, axis]) / (b[:, axis] - a[:, axis]))[:, None]


def _crossings(triangles: Array, axis: int) -> tuple[Array, Array]:
    """Where the grid's lines along an axis pierce triangles, and which triangles those are."""
    u, v = (axis + 1) % 3, (axis + 2) % 3
    rising = np.take_along_axis(triangles, triangles[:, :, u].argsort()[:, :, None], axis=1)
    triangle, row = _whole_numbers(rising[:, 0, u], rising[:, 2, u])
    low, middle, high = (rising[triangle, corner] for corner in range(3))
    a = _point_at(low, high, u, row)
    end = np.where(np.less(row, middle[:, u])[:, None], low, high)
    b = _point_at(middle, end, u, row)
    line, column = _whole_numbers(np.minimum(a[:, v], b[:, v]), np.maximum(a[:, v], b[:, v]))
    return _point_at(a[line], b[line], v, column), triangle[line]


def _samples(triangles: Array) -> Array:
    """Points of the surface, at most a cell apart. Those along edges keep thin wires in."""
    start, end = triangles.reshape(-1, 3), np.roll(triangles, 1, axis=1).reshape(-1, 3)
    counts = np.ceil(np.linalg.norm(end - start, axis=1)).astype(int)
    edge, rank = spread(counts)
    along = start[edge] + (end - start)[edge] * (rank / counts[edge])[:, None]
    return np.concatenate([along, *(_crossings(triangles, axis)[0] for axis in range(3))])


def _distance_to(samples: Array, shape: tuple[int, ...]) -> Array:
    """Far from the samples, the distance to their nearest nodes will do."""
    empty = np.ones(shape, bool)
    empty[tuple(np.round(samples).astype(int).T)] = False
    distance = scipy.ndimage.distance_transform_edt(empty)
    tree = scipy.spatial.KDTree(samples, 32, balanced_tree=False, compact_nodes=False)
    near = distance < 1.8
    distance[near] = tree.query(np.argwhere(near))[0]
    return distance


def _winding_number(closed: Array, shape: tuple[int, ...]) -> Array:
    """How often the surface is entered, less left, on the way up to each node."""
    points, triangle = _crossings(closed, 2)
    entered = np.zeros(shape, np.int16)
    above = np.round(points + np.array([0.0, 0.0, 0.5])).astype(int)
    np.add.at(entered, tuple(above.T), np.where(area_vectors(closed)[triangle, 2] < 0, 1, -1))
    return entered.cumsum(axis=2, dtype=np.int16)


def _open_share(inside: Array, distance: Array) -> float:
    """The share of the inside's boundary that has no surface on it."""
    boundary = inside & ~scipy.ndimage.binary_erosion(inside)
    return float(np.mean(distance[boundary] > 2.0)) if boundary.any() else 1.0
