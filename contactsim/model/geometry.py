"""The table of collision shapes, and of which parts may collide."""

import math
from collections.abc import Sequence

import numpy as np

from contactsim.collision.geometry import Geometry
from contactsim.collision.shapes import CYLINDER, PLANE, POLYTOPE, SHAPE, SOFT
from contactsim.errors import within
from contactsim.model import polytopes
from contactsim.model.parts import Part
from contactsim.model.soft_bodies import SoftBody, join_surfaces
from contactsim.numerics.compiler import Record
from contactsim.scene.description import Solid, placement
from contactsim.scene.surfaces import read_hull

_RANGES = ["first_vertex", "end_vertex", "first_face", "end_face"]


def build_geometry(parts: Sequence[Part], soft_bodies: Sequence[SoftBody]) -> Geometry:
    """`parts` start with the soft bodies', and end with the ground if there is one."""
    hulls, shapes, features = polytopes.HullTable(), [], 0
    for index, part in enumerate(parts):
        if index < len(soft_bodies):
            body, shape = soft_bodies[index], _new_shape(SOFT, index, part)
            first, features = features, features + len(body.features)
            shape[_RANGES] = body.blocks.start, body.blocks.stop, first, features
            shapes.append(shape)
        elif part.name == "ground":
            shapes.append(_new_shape(PLANE, index, part))
        for solid in part.solids:
            shapes.append(_new_shape(POLYTOPE, index, part))
            with within(part.name):
                _describe_solid(solid, part, hulls, shapes[-1])
    allowed = _allowed_pairs(parts, len(soft_bodies))
    return Geometry(np.array(shapes, SHAPE), allowed, hulls.finish(), join_surfaces(soft_bodies))


def _new_shape(kind: int, index: int, part: Part) -> Record:
    shape = np.zeros((), SHAPE)
    shape["kind"], shape["part"], shape["frame"] = kind, index, part.frame
    shape["friction"] = math.inf if part.friction is None else part.friction
    shape["restitution"], shape["offset_rotation"] = part.restitution, np.eye(3)
    return shape


def _describe_solid(solid: Solid, part: Part, hulls: polytopes.HullTable, shape: Record) -> None:
    offset = part.offset * solid.origin
    if solid.kind == "cylinder":
        radius, half = solid.size[0], solid.size[1] / 2
        shape["kind"], shape["half"] = CYLINDER, (radius, radius, half)
        shape["extent"] = math.hypot(radius, half)
    else:
        if solid.path is not None:
            hull = read_hull(solid.path, solid.size)
            centre = hull.bounds.mean(axis=0)
            core, offset = polytopes.convex_hull(hull.vertices - centre), offset * placement(centre)
        elif solid.kind == "box":
            core = polytopes.box(np.array(solid.size))
        else:
            shape["radius"], length = (*solid.size, 0.0)[:2]
            core = polytopes.segment(length)
        shape[_RANGES] = hulls.add(core)
        shape["half"] = np.abs(core.vertices).max(axis=0)
        shape["extent"] = np.linalg.norm(core.vertices, axis=1).max()
    shape["offset_rotation"], shape["offset_position"] = offset.rotation, offset.translation


def _allowed_pairs(parts: Sequence[Part], soft_count: int) -> np.ndarray:
    """All but soft with soft, parts of one frame, and the two sides of a joint.

    Links that fixed joints hold together count as one side.
    """
    index = {part.name: i for i, part in enumerate(parts)}
    frame, side = np.array([part.frame for part in parts]), np.arange(len(parts))
    frame[:soft_count] = -1
    parent_side = np.full(len(parts), -1)
    for i, part in enumerate(parts):
        if part.parent is not None:
            parent = index[part.parent]
            if frame[parent] == frame[i]:
                side[i], parent_side[i] = side[parent], parent_side[parent]
            else:
                parent_side[i] = side[parent]
    jointed = parent_side[:, None] == side
    return (frame[:, None] != frame) & ~jointed & ~jointed.T
