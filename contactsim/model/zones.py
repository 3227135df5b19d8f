"""Which points lie in a zone of a soft body, or on a rigid part."""

import numpy as np
import pinocchio as pin

from contactsim.model.cores import cores_of
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array
from contactsim.scene import schema
from contactsim.scene.description import Solid, placement
from contactsim.scene.shapes.cores import Drum


def in_zone(zone: schema.Zone, points: Array, margin: float) -> Array:
    """A mask. The points are in the body's own axes."""
    inside = np.zeros(len(points), bool)
    for shape in zone.shapes or [zone]:
        if primitive := shape.primitive:
            solid = Solid(*primitive, placement(shape.position, shape.rpy))
            inside |= _height(solid, points) <= margin
    return inside


def on_part(part: Part, points: Array, margin: float) -> Array:
    """A mask of those that touch its shapes or lie inside. The points are in the part's axes."""
    heights = [points[:, 2]] if part.name == "ground" else [_height(s, points) for s in part.solids]
    return np.min([np.full(len(points), np.inf), *heights], axis=0) <= margin


def seen_from(pose: pin.SE3, points: Array) -> Array:
    """(n, 3), m: points of the world, in the axes of a pose."""
    return (points - pose.translation) @ pose.rotation


def _height(solid: Solid, points: Array) -> Array:
    """How far each point is beyond the side that it is farthest beyond; negative inside."""
    points = seen_from(solid.origin, points)
    if isinstance(cores := cores_of(solid), Drum):
        radial = np.linalg.norm(points[:, :2], axis=1)
        return np.maximum(radial - cores.radius, np.abs(points[:, 2]) - cores.half_length)
    heights = []
    for (vertices, normals, *_), pose, radius in cores:
        local = seen_from(pose, points)
        if len(vertices) <= 2:
            heights.append(np.linalg.norm(local - local.clip(*vertices[[0, -1]]), axis=1) - radius)
        else:
            heights.append((local @ normals.T - (vertices @ normals.T).max(axis=0)).max(axis=1))
    return np.min(heights, axis=0)
