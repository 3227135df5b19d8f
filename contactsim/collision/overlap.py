"""The depth of two overlapping cores: a polytope grows in A - B until it meets the nearest wall."""

import math

from contactsim.collision.difference import (
    MOST_POINTS,
    Difference,
    Separation,
    add_point,
    precision,
    triangle,
)
from contactsim.collision.simplex import nearest_on_triangle
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.small import (
    Mat3,
    Vec3,
    combine,
    cross,
    dot,
    load,
    norm,
    perpendicular,
    store,
    unit,
)


@inlined
def overlap(
    a: Record, b: Record, vertices: Array, sweep: Vec3, count: int, touch: Vec3, found: Difference
) -> Separation:
    """Start from a simplex of `count` points that holds the origin, at the point `touch` of A."""
    noise = precision(a, b)
    for k in range(count, 4):
        direction = _across(found.points, k)
        for _ in range(2):
            direction = -direction
            depth = add_point(a, b, vertices, sweep, direction, k, found)
            if depth <= 4.0 * noise:  # they only touch, as resting shapes do
                return Separation(-depth, -direction, touch)
    faces = _tetrahedron(found)
    for k in range(4, MOST_POINTS):
        normal, depth = _nearest_face(faces, found)
        if add_point(a, b, vertices, sweep, normal, k, found) - depth <= noise:
            break
        faces = _expand(k, faces, 0.01 * noise, found)
    normal, depth = _nearest_face(faces, found)
    return Separation(-depth, -normal, _deepest_point(normal * depth, faces, found))


@inlined
def _across(points: Array, count: int) -> Vec3:
    """A unit vector at right angles to a point, segment or triangle."""
    if count == 1:
        return Vec3(0.0, 0.0, 1.0)
    edge = load(points, 1) - load(points, 0)
    normal = cross(edge, load(points, count - 1) - load(points, 0))
    return unit(normal) if count == 3 and norm(normal) > 0.0 else perpendicular(unit(edge))


@inlined
def _tetrahedron(found: Difference) -> int:
    a, b, c = triangle(found.points, 0, 1, 2)
    i, j = (2, 1) if dot(cross(b - a, c - a), load(found.points, 3) - a) > 0.0 else (1, 2)
    for face, corners in enumerate(((0, i, j), (0, j, 3), (j, i, 3), (i, 0, 3))):
        _set_face(face, corners, found)
    return 4


@compiled
def _set_face(face: int, corners: tuple[int, int, int], found: Difference) -> None:
    a, b, c = triangle(found.points, corners[0], corners[1], corners[2])
    found.faces[face, 0], found.faces[face, 1], found.faces[face, 2] = corners
    store(found.normals, face, unit(cross(b - a, c - a)))


@compiled
def _nearest_face(faces: int, found: Difference) -> tuple[Vec3, float]:
    nearest, least = 0, math.inf
    for face in range(faces):
        normal = load(found.normals, face)
        depth = dot(normal, load(found.points, found.faces[face, 0]))
        if depth < least and dot(normal, normal) > 0.5:
            nearest, least = face, depth
    return load(found.normals, nearest), least


@inlined
def _expand(k: int, faces: int, noise: float, found: Difference) -> int:
    """Replace the faces that point `k` sees by a fan to their horizon. Returns the face count."""
    kept = edges = 0
    for face in range(faces):
        corners = found.faces[face, 0], found.faces[face, 1], found.faces[face, 2]
        normal = load(found.normals, face)
        if dot(normal, load(found.points, k) - load(found.points, corners[0])) > noise:
            for side in range(3):
                edges = _toggle(corners[side], corners[(side + 1) % 3], edges, found.horizon)
        else:
            found.faces[kept, 0], found.faces[kept, 1], found.faces[kept, 2] = corners
            store(found.normals, kept, normal)
            kept += 1
    edges = min(edges, len(found.faces) - kept)
    for edge in range(edges):
        _set_face(kept + edge, (found.horizon[edge, 0], found.horizon[edge, 1], k), found)
    return kept + edges


@inlined
def _toggle(i: int, j: int, edges: int, horizon: Array) -> int:
    """Add an edge, unless its reverse is there: an edge between two seen faces is not horizon."""
    for edge in range(edges):
        if horizon[edge, 0] == j and horizon[edge, 1] == i:
            horizon[edge, 0], horizon[edge, 1] = horizon[edges - 1, 0], horizon[edges - 1, 1]
            return edges - 1
    horizon[edges, 0], horizon[edges, 1] = i, j
    return edges + 1


@inlined
def _deepest_point(target: Vec3, faces: int, found: Difference) -> Vec3:
    """The point of A behind a point of the wall, which may span several coplanar faces."""
    point, least = target, math.inf
    for face in range(faces):
        i, j, k = found.faces[face, 0], found.faces[face, 1], found.faces[face, 2]
        corners = triangle(found.points, i, j, k)
        weights = nearest_on_triangle(corners - Mat3(target, target, target))
        miss = norm(combine(corners, weights) - target)
        if miss < least:
            point, least = combine(triangle(found.on_a, i, j, k), weights), miss
    return point
