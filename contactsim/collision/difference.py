"""The Minkowski difference A - B of two convex cores, known only by its support points.

Its distance from the origin is that between the cores; if it holds the origin, they overlap.
"""

from typing import NamedTuple

import numpy as np

from contactsim.collision.shapes import support
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.small import Mat3, Vec3, dot, load, store

MOST_POINTS = 64


class Difference(NamedTuple):
    """Scratch: the points found so far, and the polytope that they span."""

    points: Array  # (MOST_POINTS, 3)
    on_a: Array  # (MOST_POINTS, 3), the point of A that each came from
    faces: Array  # (faces, 3), counter-clockwise from outside
    normals: Array  # (faces, 3)
    horizon: Array  # (edges, 2)


class Separation(NamedTuple):
    """How far apart two cores are, along which normal, and where."""

    distance: float  # m, between the cores; negative if they overlap
    normal: Vec3  # from B toward A
    point: Vec3  # on A's core


def make_difference() -> Difference:
    """Scratch for GJK and EPA."""
    faces = 4 * MOST_POINTS
    points, on_a = np.zeros((2, MOST_POINTS, 3))
    horizon = np.zeros((3 * faces, 2), int)
    return Difference(points, on_a, np.zeros((faces, 3), int), np.zeros((faces, 3)), horizon)


@compiled
def add_point(
    a: Record, b: Record, vertices: Array, sweep: Vec3, direction: Vec3, k: int, found: Difference
) -> float:
    """Make point `k` the farthest along a direction, with A swept by `sweep`. Returns how far."""
    on_a = support(a, vertices, direction)
    if dot(sweep, direction) > 0.0:
        on_a += sweep
    point = on_a - support(b, vertices, -direction)
    store(found.on_a, k, on_a)
    store(found.points, k, point)
    return dot(point, direction)


@inlined
def triangle(points: Array, i: int, j: int, k: int) -> Mat3:
    """Three of the points, as rows."""
    return Mat3(load(points, i), load(points, j), load(points, k))


@inlined
def precision(a: Record, b: Record) -> float:
    """The length below which this pair's distances are noise, in m."""
    return 1e-10 * (a.extent + a.radius + b.extent + b.radius)
