"""Finds links of one robot whose shapes are too crude to collide with each other."""

import itertools
import logging

import numpy as np

from contactsim.collision.contacts import TOUCHING
from contactsim.model.model import Model
from contactsim.model.probe import Probe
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
    capacity = _CONTACTS_PER_SHAPE * len(model.geometry.shapes)
    probe, shapes = Probe(model, model.start, candidates, 0.0, capacity), model.geometry.shapes

    overlaps, of = np.zeros((len(poses), *candidates.shape), bool), group[shapes["part"]]
    for pose, overlap in zip(poses, overlaps, strict=True):
        probe.state.coordinates[:] = pose
        probe.look()
        contacts = probe.found.filled()
        deep = contacts[contacts["gap"] < -TOUCHING]
        overlap[of[deep["shape_a"]], of[deep["shape_b"]]] = True
    mostly = overlaps.mean(axis=0) > 0.5
    for a, b in np.argwhere(overlaps[0] & ~mostly):
        _log.warning("%s and %s overlap at the start, so they will not collide", names[a], names[b])
    ignored = mostly | overlaps[0]
    return ignored | ignored.T
