"""Contact patches: the corners of the region where two shapes face each other along a normal."""

import math
from typing import NamedTuple

import numpy as np

from contactsim.collision.difference import Separation, precision
from contactsim.collision.shapes import CYLINDER, FACE_SIZE, PLANE, Hulls, to_world
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.small import (
    ZERO,
    Vec3,
    combine,
    cross,
    dot,
    load,
    mat,
    norm,
    store,
    unit,
)

_STEEP = 0.1  # the least cosine between a face's normal and the contact's, for the face to count
_PARALLEL = 0.05  # the sine below which two edges touch along a line


class Patch(NamedTuple):
    """The result in `points` and `gaps`, and scratch."""

    points: Array  # (k, 3), on A's surface
    gaps: Array  # (k,), m, along the normal
    outline_a: Array  # (k, 3)
    outline_b: Array  # (k, 3)
    spare: Array  # (k, 3)


def make_patch() -> Patch:
    """Scratch for one contact patch."""
    points, outline_a, outline_b, spare = np.zeros((4, 4 * FACE_SIZE, 3))
    return Patch(points, np.zeros(len(points)), outline_a, outline_b, spare)


@compiled
def find_patch(
    a: Record, b: Record, hulls: Hulls, plane: Separation, patch: Patch
) -> tuple[int, Vec3]:
    """Fill in the patch. Returns its size and normal. The deepest point is always in it."""
    normal = plane.normal
    if a.kind == CYLINDER or b.kind == CYLINDER:  # a curved side leaves the normal slightly off
        normal = -_snap(a, hulls, -_snap(b, hulls, normal, patch.spare), patch.spare)
    size_a, normal_a = _outline(a, hulls, -normal, patch.outline_a)
    size_b, normal_b = _outline(b, hulls, normal, patch.outline_b)
    facing_a, facing_b = -dot(normal_a, normal), dot(normal_b, normal)
    noise, count = 10.0 * precision(a, b), 0
    if b.kind == PLANE:
        for k in range(size_a):
            count = _add(load(patch.outline_a, k), patch.outline_a[k, 2], noise, count, patch)
    elif min(size_a, size_b) > 1 and facing_b >= max(facing_a, _STEEP):
        for k in range(
            _clip(patch.outline_a, size_a, patch.outline_b, size_b, normal, noise, patch)
        ):
            point = load(patch.outline_a, k)
            gap = dot(point - load(patch.outline_b, 0), normal_b) / facing_b
            count = _add(point, gap, noise, count, patch)
    elif min(size_a, size_b) > 1 and facing_a >= _STEEP:
        for k in range(
            _clip(patch.outline_b, size_b, patch.outline_a, size_a, normal, noise, patch)
        ):
            point = load(patch.outline_b, k)
            gap = dot(point - load(patch.outline_a, 0), normal_a) / facing_a
            count = _add(point + normal * gap, gap, noise, count, patch)
    elif size_a == 2 and size_b == 2:
        count = _along_edges(normal, _roundness(a) + _roundness(b), noise, patch)
    deepest = math.inf
    for k in range(count):
        deepest = min(deepest, patch.gaps[k])
    if deepest > plane.distance + noise:
        count = _add(plane.point, plane.distance, 0.0, count, patch)
    for k in range(count):
        store(patch.points, k, load(patch.points, k) - normal * a.radius)
        patch.gaps[k] -= a.radius + b.radius
    return count, normal


@compiled
def _outline(shape: Record, hulls: Hulls, direction: Vec3, out: Array) -> tuple[int, Vec3]:
    """The side of a core that looks along a direction: its corners, and its normal if a face."""
    if shape.kind == PLANE:
        return 0, direction
    rotation = mat(shape.rotation)
    local = combine(rotation, direction)
    if shape.kind == CYLINDER:
        count, normal = _cylinder_outline(shape.half[0], shape.half[2], local, out)
    elif shape.first_face == shape.end_face:
        count = shape.end_vertex - shape.first_vertex
        for k in range(count):
            store(out, k, load(hulls.vertices, shape.first_vertex + k))
        normal = ZERO
        if count == 3:
            normal = unit(cross(load(out, 1) - load(out, 0), load(out, 2) - load(out, 0)))
            normal = normal * math.copysign(1.0, dot(normal, local))
    else:
        face = shape.first_face
        for other in range(face + 1, shape.end_face):
            if dot(load(hulls.planes, other) - load(hulls.planes, face), local) > 0.0:
                face = other
        first, normal = hulls.loop_start[face], load(hulls.planes, face)
        count = hulls.loop_start[face + 1] - first
        for k in range(count):
            store(out, k, load(hulls.vertices, hulls.loops[first + k]))
    for k in range(count):
        store(out, k, to_world(shape, load(out, k)))
    return count, rotation @ normal


@inlined
def _cylinder_outline(radius: float, half: float, direction: Vec3, out: Array) -> tuple[int, Vec3]:
    """A cap, as a polygon, or a line along the side."""
    if direction.z * direction.z > 0.5:
        sign = math.copysign(1.0, direction.z)
        for k in range(FACE_SIZE):
            angle = 2.0 * math.pi * k / FACE_SIZE
            store(out, k, Vec3(radius * math.cos(angle), radius * math.sin(angle), sign * half))
        return FACE_SIZE, Vec3(0.0, 0.0, sign)
    rim = unit(Vec3(direction.x, direction.y, 0.0)) * radius
    store(out, 0, Vec3(rim.x, rim.y, -half))
    store(out, 1, Vec3(rim.x, rim.y, half))
    return 2, ZERO


@inlined
def _snap(shape: Record, hulls: Hulls, direction: Vec3, spare: Array) -> Vec3:
    """The normal of the shape's face, if that is the direction to within 0.1 mrad."""
    normal = _outline(shape, hulls, direction, spare)[1]
    return normal if norm(normal - direction) < 1e-4 else direction


@compiled
def _clip(
    subject: Array, count: int, window: Array, size: int, normal: Vec3, noise: float, patch: Patch
) -> int:
    """Cut `subject`, in place, to the prism that `window` sweeps along the normal."""
    corner = load(window, 0)
    turning = dot(
        cross(load(window, size // 3) - corner, load(window, 2 * size // 3) - corner), normal
    )
    for side in range(size):
        corner = load(window, side)
        edge = load(window, side + 1 if side + 1 < size else 0) - corner
        outward, kept = unit(cross(edge, normal) * turning), 0
        for k in range(count):
            p, q = load(subject, k), load(subject, k + 1 if k + 1 < count else 0)
            out_p, out_q = dot(p - corner, outward), dot(q - corner, outward)
            if out_p <= noise and kept < len(subject) - 1:
                store(patch.spare, kept, p)
                kept += 1
            if (out_p <= noise) != (out_q <= noise) and kept < len(subject) - 1:
                store(patch.spare, kept, p + (q - p) * min(max(out_p / (out_p - out_q), 0.0), 1.0))
                kept += 1
        count = kept
        for k in range(count):
            store(subject, k, load(patch.spare, k))
    return count


@inlined
def _along_edges(normal: Vec3, roundness: float, noise: float, patch: Patch) -> int:
    """The ends of the stretch along which two nearly parallel edges lie side by side."""
    a, b = load(patch.outline_a, 0), load(patch.outline_b, 0)
    edge_a, edge_b = load(patch.outline_a, 1) - a, load(patch.outline_b, 1) - b
    if norm(cross(unit(edge_a), unit(edge_b))) > _PARALLEL:
        return 0
    start, rate = dot(a - b, edge_b), dot(edge_a, edge_b)
    enter, leave = -start / rate, (dot(edge_b, edge_b) - start) / rate
    low, high, count = max(min(enter, leave), 0.0), min(max(enter, leave), 1.0), 0
    if low < high:
        for share in (low, high):
            point = a + edge_a * share
            apart = point - b - edge_b * (dot(point - b, edge_b) / dot(edge_b, edge_b))
            gap = dot(apart, normal)
            aside = dot(apart, apart) - gap * gap  # round sides fall away by aside / 2 r
            count = _add(point, gap + aside / (2.0 * roundness + noise), noise, count, patch)
    return count


@inlined
def _roundness(shape: Record) -> float:
    return shape.half[0] if shape.kind == CYLINDER else shape.radius


@compiled
def _add(point: Vec3, gap: float, noise: float, count: int, patch: Patch) -> int:
    """Append a point, unless it repeats one. Returns the new count."""
    for k in range(count):
        apart = point - load(patch.points, k)
        if dot(apart, apart) < 1e6 * noise * noise:
            patch.gaps[k] = min(patch.gaps[k], gap)
            return count
    store(patch.points, count, point)
    patch.gaps[count] = gap
    return count + 1
