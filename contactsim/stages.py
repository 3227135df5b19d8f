"""The stages of a step, each bound to one world's arrays."""

import functools
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from contactsim.collision.contacts import MOST_CONTACTS, make_contact_list
from contactsim.collision.detect import DETECT
from contactsim.collision.geometry import Geometry, make_scratch
from contactsim.dynamics.assemble import ASSEMBLE, make_problem
from contactsim.dynamics.energy import RESTRAIN
from contactsim.dynamics.inertia import make_midpoint
from contactsim.dynamics.integrate import DISPLACE, INTEGRATE
from contactsim.dynamics.kinematics import LOCATE
from contactsim.dynamics.projection import ASSEMBLE_CLOSING, ASSEMBLE_PROJECTION, make_projection
from contactsim.dynamics.review import IS_FINITE, REVIEW
from contactsim.dynamics.slack import largest_friction
from contactsim.dynamics.tables import Mechanism, Motion, RobotTerms, State
from contactsim.dynamics.wrenches import SUM_CONTACTS
from contactsim.fem.elements import Elements
from contactsim.numerics.compiler import Array, Call
from contactsim.solvers.method import Options
from contactsim.solvers.problem import Problem
from contactsim.solvers.stopping import Settings, default_settings

MOST_ATTEMPTS = 8  # at a step that keeps failing its review
MOST_CLOSINGS = 4  # Newton steps that close the loops after a step; one is the rule
_PROJECTION_SHARE = 5  # it gets a fifth of a method's iterations; the next step takes up the rest

AnySolver = TypeVar("AnySolver")


class World(NamedTuple):
    mechanism: Mechanism
    links: Array  # as in `Skeleton`
    elements: Elements
    soft_start: Array
    geometry: Geometry  # a movable one
    state: State
    terms: RobotTerms
    motion: Motion
    sums: Array  # (parts, 2, 3), as `contact_sums` leaves them

    def with_room(self, contacts: int) -> "World":
        """For so many contacts. All its other arrays are this one's."""
        kept = self.state.contacts._replace(items=np.resize(self.state.contacts.items, contacts))
        return self._replace(state=self.state._replace(contacts=kept))


def projection_settings(projection: Problem, iterations: int) -> Settings:
    """For a method that has so many `iterations` by default."""
    return default_settings(projection, None, iterations // _PROJECTION_SHARE)


class Stages(Generic[AnySolver]):
    """With all that is sized by the number of contacts. The `options` are the method's."""

    def __init__(
        self,
        world: World,
        make_solvers: Callable[[Problem, Problem], tuple[AnySolver, AnySolver]],
        options: Options,
        benches: int = 1,
    ) -> None:
        self.world = world
        mechanism, links, elements, soft_start, geometry, state, terms, motion, sums = world
        room, shapes, h = len(state.contacts.items), geometry.shapes, mechanism.timestep
        found, midpoint = make_contact_list(room), make_midpoint(mechanism)
        problem = make_problem(mechanism, elements, soft_start, state, room)
        projection, scratch = make_projection(problem), make_scratch(geometry, room, benches)
        self.found, self.problem, self.projection = found, problem, projection
        self.solver, self.projector = make_solvers(problem, projection)

        where = state.nodes, state.velocity, state.slack
        lift = largest_friction(shapes) if options.lifts else 0.0
        solved = found, problem, projection.velocity
        self.locate = LOCATE.bind(mechanism, state, terms, motion, shapes)
        self.detect = DETECT.bind(geometry, *where, h, state.contacts, scratch, found)
        self.assemble = ASSEMBLE.bind(
            mechanism, state, terms, motion, shapes, found, midpoint, problem
        )
        self.is_finite = IS_FINITE.bind(problem)
        self.review = REVIEW.bind(
            mechanism, state, motion, shapes, found, midpoint, problem, lift, options.projects
        )
        self.assemble_projection = ASSEMBLE_PROJECTION.bind(
            mechanism, state, shapes, found, problem, projection
        )
        self.integrate = INTEGRATE.bind(
            mechanism, links, terms, midpoint, motion.frames, shapes, *solved, state
        )
        self.restrain = RESTRAIN.bind(mechanism, links, terms, midpoint.allowances, state)
        self.sum_contacts = SUM_CONTACTS.bind(state.contacts, shapes, h, sums)

    @property
    def room_needed(self) -> int:
        """For contacts, if the last `detect` ran out of it within their limit, and else zero."""
        count = self.found.used.item()
        return (
            min(2 * count, MOST_CONTACTS) if len(self.found.items) < count <= MOST_CONTACTS else 0
        )

    @functools.cached_property
    def closing(self) -> tuple[Call, Call]:
        """What assembles the closing of loops, and what then moves things."""
        mechanism, state, frames = self.world.mechanism, self.world.state, self.world.motion.frames
        return (
            ASSEMBLE_CLOSING.bind(mechanism, state, frames, self.projection),
            DISPLACE.bind(mechanism, self.projection.velocity, state),
        )
