"""Finds where a model's parts are and what they touch, without stepping it."""

import copy

import numpy as np

from contactsim.collision import geometry
from contactsim.collision.contacts import make_contact_list
from contactsim.collision.detect import DETECT
from contactsim.dynamics import recursion
from contactsim.dynamics.kinematics import LOCATE, make_motion
from contactsim.dynamics.momentum import FIND_TERMS
from contactsim.dynamics.tables import State
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array


class Probe:
    """It has a copy of a state. Only the `allowed` groups collide, over so many seconds."""

    def __init__(
        self, model: Model, state: State, allowed: Array, seconds: float, capacity: int
    ) -> None:
        skeleton, mechanism = model.tables.skeleton, model.mechanism
        self.state = state = copy.deepcopy(state)
        self.motion, self.found = make_motion(mechanism), make_contact_list(capacity)
        shapes = model.geometry.movable()._replace(allowed=allowed)
        terms, scratch = recursion.make_terms(skeleton), geometry.make_scratch(shapes, capacity)
        where = (
            state.nodes,
            state.velocity,
            state.margins if seconds else np.zeros_like(state.margins),
        )
        self._calls = (
            FIND_TERMS.bind(skeleton, mechanism, state, recursion.make_scratch(skeleton), terms),
            LOCATE.bind(mechanism, state, terms, self.motion, shapes.shapes),
            DETECT.bind(shapes, *where, seconds, scratch, self.found),
        )

    def look(self) -> int:
        """Bring `motion` and `found` up to date. Returns how many contacts there are."""
        for call in self._calls:
            call()
        return self.found.used.item()
