"""Finds links of one robot whose shapes are too crude to collide with each other."""

import copy
import itertools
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
    """A (groups, groups) mask of those that overlap in most poses, or in the first: the start."""
    group = model.geometry.group
    names = ["", *itertools.compress(model.parts, group)]
    robot = np.array([name.partition("/")[0] for name in names])
    candidates = (robot[:, None] == robot) & model.geometry.allowed
    candidates[: 1 + model.links_start] = False  # plain objects, and a soft body with itself
    if not model.robots.links:
        return np.zeros_like(candidates)
    state, motion = copy.deepcopy(model.start), make_motion(model.mechanism)
    geometry = model.geometry.movable()._replace(allowed=candidates)
    dynamics = RobotDynamics(model.robots.pinocchio, model.mechanism.slot, state)
    found = make_contact_list(_CONTACTS_PER_SHAPE * len(geometry.shapes))
    locate = LOCATE.bind(model.mechanism, state, dynamics.terms, motion, geometry.shapes)
    where = state.nodes, state.velocity, np.zeros_like(state.slack)
    detect = DETECT.bind(
        geometry, *where, 0.0, state.contacts, make_scratch(geometry, len(found.items)), found
    )

    overlaps, of = np.zeros((len(poses), *candidates.shape), bool), group[geometry.shapes["part"]]
    for pose, overlap in zip(poses, overlaps, strict=True):
        state.coordinates[:] = pose
        dynamics.update()
        locate()
        detect()
        contacts = found.filled()
        deep = contacts[contacts["gap"] < -TOUCHING]
        overlap[of[deep["shape_a"]], of[deep["shape_b"]]] = True
    mostly = overlaps.mean(axis=0) > 0.5
    for a, b in np.argwhere(overlaps[0] & ~mostly):
        _log.warning("%s and %s overlap at the start, so they will not collide", names[a], names[b])
    ignored = mostly | overlaps[0]
    return ignored | ignored.T
