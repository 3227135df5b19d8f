"""Finds links of one robot that overlap in most poses: their shapes are crude, not colliding."""

import copy

import numpy as np

from contactsim.collision.contacts import make_contact_list
from contactsim.collision.detect import DETECT
from contactsim.collision.geometry import make_scratch
from contactsim.dynamics.kinematics import LOCATE, make_motion
from contactsim.dynamics.robots import RobotDynamics
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array

_CONTACTS_PER_SHAPE = 256
_DEPTH = 1e-6  # m: shapes that only touch do not overlap


def habitual_overlaps(model: Model, poses: Array) -> Array:
    """A (parts, parts) mask."""
    robot = np.array([name.partition("/")[0] for name in model.parts])
    candidates = (robot[:, None] == robot) & model.geometry.allowed
    if not candidates.any():
        return candidates
    state, motion = copy.deepcopy(model.start), make_motion(model.mechanism)
    geometry = model.geometry._replace(shapes=model.geometry.shapes.copy(), allowed=candidates)
    dynamics = RobotDynamics(model.robots.pinocchio, model.mechanism.slot, state)
    found = make_contact_list(_CONTACTS_PER_SHAPE * len(geometry.shapes))
    locate = LOCATE.bind(model.mechanism, state, dynamics.terms, motion, geometry.shapes)
    where = state.nodes, state.velocity, np.zeros_like(state.slack)
    detect = DETECT.bind(geometry, *where, 0.0, state.contacts, make_scratch(0), found)

    times = np.zeros(candidates.shape, int)
    for state.coordinates[:] in poses:
        dynamics.update()
        locate()
        detect()
        contacts = found.items[: found.used[0]]
        deep, part = contacts[contacts["gap"] < -_DEPTH], geometry.shapes["part"]
        times[part[deep["shape_a"]], part[deep["shape_b"]]] += 1  # once for each pair
    return times + times.T > len(poses) / 2
