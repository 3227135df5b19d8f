"""Finds every contact that could close within the step, so that nothing tunnels."""

import math

from contactsim.collision.contacts import ContactList, Pair, append, inherit, may_close
from contactsim.collision.distance import contact_plane, separation
from contactsim.collision.geometry import Geometry, Scratch
from contactsim.collision.patch import find_patch
from contactsim.collision.shapes import PLANE, SOFT, velocity_at
from contactsim.collision.soft import collide_soft
from contactsim.numerics.compiler import Array, Kernel, Record, inlined
from contactsim.numerics.small import ZERO, load, norm, vec


def collision_detection(
    geometry: Geometry,
    position: Array,
    velocity: Array,
    slack: Array,
    timestep: float,
    previous: ContactList,
    scratch: Scratch,
    out: ContactList,
) -> None:
    """Fill `out`. `slack` says, for each shape, how far it may stray from its present course."""
    shapes = geometry.shapes
    for i in range(len(shapes)):
        _bound(shapes[i], position, slack[i], timestep)
    out.used[0] = 0
    for i in range(len(shapes)):
        for j in range(i + 1, len(shapes)):
            a, b = shapes[i], shapes[j]
            if not (geometry.allowed[a.part, b.part] and _bounds_meet(a, b)):
                continue
            pair = Pair(i, j, slack[i] + slack[j], timestep)
            speed = norm(vec(a.velocity) - vec(b.velocity)) + a.whirl + b.whirl
            reach = pair.slack + timestep * speed
            if a.kind == SOFT:
                collide_soft(pair, reach, geometry, position, velocity, scratch, out)
            else:
                _collide_rigid(pair, reach, geometry, scratch, out)
    if out.used[0] <= len(out.items):
        inherit(previous, out)


DETECT = Kernel(collision_detection)


@inlined
def _bound(shape: Record, position: Array, slack: float, timestep: float) -> None:
    """Set the box that a shape stays within during the step."""
    for axis in range(3):
        low, high = math.inf, -math.inf
        if shape.kind == PLANE:
            low, high = -math.inf, 0.0 if axis == 2 else math.inf
        elif shape.kind == SOFT:
            for node in range(shape.first_vertex, shape.end_vertex):
                low, high = min(low, position[node, axis]), max(high, position[node, axis])
        else:
            half = shape.radius
            for k in range(3):
                half += abs(shape.rotation[axis, k]) * shape.half[k]
            low, high = shape.position[axis] - half, shape.position[axis] + half
        travel, stray = timestep * shape.velocity[axis], timestep * shape.whirl + slack
        shape.low[axis] = low + min(travel, 0.0) - stray
        shape.high[axis] = high + max(travel, 0.0) + stray


@inlined
def _bounds_meet(a: Record, b: Record) -> bool:
    first, second = vec(a.low) - vec(b.high), vec(b.low) - vec(a.high)
    return max(first.x, first.y, first.z, second.x, second.y, second.z) <= 0.0


@inlined
def _collide_rigid(
    pair: Pair, reach: float, geometry: Geometry, scratch: Scratch, out: ContactList
) -> None:
    a, b, vertices = geometry.shapes[pair.a], geometry.shapes[pair.b], geometry.hulls.vertices
    plane = separation(a, b, vertices, ZERO, scratch.difference)
    if plane.distance - a.radius - b.radius > reach:
        return
    travel = (velocity_at(a, plane.point) - velocity_at(b, plane.point)) * pair.timestep
    plane = contact_plane(a, b, vertices, plane, travel, scratch.difference)
    count, normal = find_patch(a, b, geometry.hulls, plane, scratch.patch)
    for k in range(count):
        point, gap = load(scratch.patch.points, k), scratch.patch.gaps[k]
        own, other = velocity_at(a, point), velocity_at(b, point - normal * gap)
        if may_close(pair, gap, normal, own - other):
            append(pair, point, normal, gap, (own, other), out)
