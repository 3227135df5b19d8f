"""One of many worlds: its arrays, and its stages."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from contactsim.collision.geometry import Geometry
from contactsim.dynamics.kinematics import make_motion
from contactsim.dynamics.recursion import FIND_TERMS, Skeleton, make_scratch, make_terms
from contactsim.dynamics.tables import Mechanism, State
from contactsim.fem.elements import Elements
from contactsim.numerics.compiler import Array
from contactsim.numerics.packing import arrays_of, each_array
from contactsim.solvers.newton.cpu import NEWTON
from contactsim.solvers.newton.workspace import OUT_OF_ROOM
from contactsim.solvers.problem import Problem
from contactsim.solvers.stopping import Settings
from contactsim.stages import Stages, World, projection_settings
from contactsim.worlds.stepping import PROGRESS, Routine, Signs


class Blueprint(NamedTuple):
    """All that a world is made from."""

    skeleton: Skeleton
    mechanism: Mechanism
    elements: Elements
    soft_start: Array
    geometry: Geometry
    start: State
    settings: Settings


class Parameters(NamedTuple):
    """The arrays in which worlds may differ, and which a reset leaves alone."""

    shapes: Array
    bodies: Array
    node_mass: Array
    material: Array
    joints: Array
    links: Array


class Exposed(NamedTuple):
    """The rest of the arrays that users read and write."""

    coordinates: Array
    poses: Array
    nodes: Array
    velocity: Array
    trend: Array
    commands: Array
    pressure: Array
    joint_impulse: Array
    frames: Array
    frames_before: Array
    sums: Array
    progress: Array


class Member:
    """A deep copy is another world."""

    def __init__(
        self, blueprint: Blueprint, make_solver: Callable[[Problem, Settings], Any], benches: int
    ) -> None:
        skeleton, mechanism, elements, soft_start, geometry, start, self.settings = blueprint
        self._make_solver, self._benches, self.skeleton = make_solver, benches, skeleton
        state, terms = each_array(np.copy, start), make_terms(skeleton)
        sums, self.progress = np.zeros((len(state.loads), 2, 3)), np.zeros(1, PROGRESS)
        fixed = mechanism, skeleton.links, elements, soft_start, geometry.movable(benches)
        self._bind(World(*fixed, state, terms, make_motion(mechanism), sums))
        self._find_terms = FIND_TERMS.bind(
            skeleton, mechanism, state, make_scratch(skeleton), terms
        )
        self._find_terms()
        self.stages.locate()
        state.before.frames[:] = self.stages.world.motion.frames

    @property
    def parameters(self) -> Parameters:
        mechanism, links, elements, _, geometry, *_ = self.stages.world
        own = mechanism.bodies, mechanism.node_mass, elements.material, mechanism.joints
        return Parameters(geometry.shapes, *own, links)

    @property
    def exposed(self) -> Exposed:
        world, state = self.stages.world, self.stages.world.state
        stated = (getattr(state, name) for name in Exposed._fields if name in State._fields)
        return Exposed._make(
            [*stated, world.motion.frames, state.before.frames, world.sums, self.progress]
        )

    @property
    def constants(self) -> list[Array]:
        """The arrays that all worlds can share."""
        mechanism, _, elements, soft_start, geometry, *_ = self.stages.world
        shape_tables = geometry.group, geometry.allowed, geometry.hulls[1:], geometry.surfaces
        tables = arrays_of((self.skeleton, mechanism, elements, soft_start, shape_tables))
        own = set(map(id, self.parameters))
        return [array for array in tables if id(array) not in own]

    @property
    def calls(self) -> list[Any]:
        """Those of a `Routine`."""
        stages = self.stages
        (assemble_closing, displace), solve = stages.closing, stages.solver.call
        others = {"find_terms": self._find_terms, "solve": solve, "project": stages.projector.call}
        others |= {"assemble_closing": assemble_closing, "displace": displace}
        return [others.get(name) or getattr(stages, name) for name in Routine._fields]

    @property
    def signs(self) -> Signs:
        stages, has_loops = self.stages, len(self.stages.world.mechanism.loops) > 0
        notes = stages.solver.work.notes, stages.projector.work.notes
        return Signs(stages.found, *notes, self.settings.tolerance, has_loops)

    def find_room(self) -> None:
        """For the contacts of its present state."""
        self.stages.detect()
        while self.make_room():
            self.stages.detect()

    def make_room(self) -> bool:
        """For what the last step lacked. Returns whether it lacked any."""
        if room := self.stages.room_needed:
            self._bind(self.stages.world.with_room(room))
            return True
        solvers = self.stages.solver, self.stages.projector
        cramped = [solver for solver in solvers if solver.work.notes[OUT_OF_ROOM]]
        for solver in cramped:
            solver.replan()
        return bool(cramped)

    def _bind(self, world: World) -> None:
        def make_solvers(problem: Problem, projection: Problem) -> tuple[Any, Any]:
            brief = projection_settings(projection, NEWTON.max_iterations)
            return self._make_solver(problem, self.settings), self._make_solver(projection, brief)

        self.stages = Stages(world, make_solvers, NEWTON.options(), self._benches)
        _ = self.stages.closing  # bound once, and not by each copy
