"""Cheap tests that rule out most pairs of shapes."""

import math

from contactsim.collision.shapes import PLANE, SOFT
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.small import Vec3, combine, dot, mat, transpose, vec


@compiled
def bound(shape: Record, position: Array, slack: float, timestep: float) -> None:
    """Set the box, in world axes, that a shape stays within during the step."""
    for axis in range(3):
        low, high = math.inf, -math.inf
        if shape.kind == PLANE:
            low, high = -math.inf, 0.0 if axis == 2 else math.inf
        elif shape.kind == SOFT:
            for node in range(shape.first_vertex, shape.end_vertex):
                low, high = min(low, position[node, axis]), max(high, position[node, axis])
        else:
            half = _half_width(shape, mat(shape.rotation)[axis])
            low, high = shape.position[axis] - half, shape.position[axis] + half
        travel, stray = timestep * shape.velocity[axis], timestep * shape.whirl + slack
        shape.low[axis] = low + min(travel, 0.0) - stray
        shape.high[axis] = high + max(travel, 0.0) + stray


@inlined
def bounds_meet(a: Record, b: Record) -> bool:
    first, second = vec(a.low) - vec(b.high), vec(b.low) - vec(a.high)
    return max(first.x, first.y, first.z, second.x, second.y, second.z) <= 0.0


@compiled
def is_beside(a: Record, b: Record, reach: float) -> bool:
    """Whether B's own box is more than `reach` beyond one of the sides of A's."""
    offset = combine(mat(a.rotation), vec(b.position) - vec(a.position))
    axes = transpose(mat(a.rotation)) @ mat(b.rotation)
    for k in range(3):
        if abs(offset[k]) > a.half[k] + a.radius + _half_width(b, axes[k]) + reach:
            return True
    return False


@inlined
def _half_width(shape: Record, direction: Vec3) -> float:
    """Of a shape's box, along a direction in its own axes."""
    size = Vec3(abs(direction.x), abs(direction.y), abs(direction.z))
    return shape.radius + dot(size, vec(shape.half))
