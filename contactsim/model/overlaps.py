"""Finds links of one robot whose shapes are too crude to collide with each other."""

import copy
import logging

import numpy as np

from contactsim.collision.contacts import TOUCHING, make_contact_list
from contactsim.collision.detect import DETECT
from contactsim.collision.geometry import make_scratch
from contactsim.dynamics.kinematics import LOCATE, make_motion
from contactsim.dynamics.robots import RobotDynamics
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array

_CONTACTS_PER_SHAPE = 256
_log = logging.getLogger(__name__)


def habitual_overlaps(model: Model, poses: Array) -> Array:
    """A (parts, parts) mask of those that overlap in most poses, or in the first: the start."""
    robot = np.array([name.partition("/")[0] for name in model.parts])
    candidates = (robot[:, None] == robot) & model.geometry.allowed
    candidates[: model.links_start] = False  # a soft body with itself
    if not candidates.any():
        return candidates
    state, motion = copy.deepcopy(model.start), make_motion(model.mechanism)
    geometry = model.geometry.movable()._replace(allowed=candidates)
    dynamics = RobotDynamics(model.robots.pinocchio, model.mechanism.slot, state)
    found = make_contact_list(_CONTACTS_PER_SHAPE * len(geometry.shapes))
    locate = LOCATE.bind(model.mechanism, state, dynamics.terms, motion, geometry.shapes)
    where = state.nodes, state.velocity, np.zeros_like(state.slack)
    detect = DETECT.bind(
        geometry, *where, 0.0, state.contacts, make_scratch(geometry.surfaces), found
    )

    overlaps, part = np.zeros((len(poses), *candidates.shape), bool), geometry.shapes["part"]
    for pose, overlap in zip(poses, overlaps, strict=True):
        state.coordinates[:] = pose
        dynamics.update()
        locate()
        detect()
        contacts = found.filled()
        deep = contacts[contacts["gap"] < -TOUCHING]
        overlap[part[deep["shape_a"]], part[deep["shape_b"]]] = True
    mostly, names = overlaps.mean(axis=0) > 0.5, list(model.parts)
    for a, b in np.argwhere(overlaps[0] & ~mostly):
        _log.warning("%s and %s overlap at the start, so they will not collide", names[a], names[b])
    ignored = mostly | overlaps[0]
    return ignored | ignored.T
