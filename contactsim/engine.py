"""A model's state and workspace, with each stage of a step bound to them."""

import copy
import math
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from contactsim.collision.contacts import make_contact_list
from contactsim.collision.detect import DETECT
from contactsim.collision.geometry import make_scratch
from contactsim.devices import check_method, make_solver
from contactsim.dynamics.assemble import ASSEMBLE, make_problem
from contactsim.dynamics.inertia import make_midpoint
from contactsim.dynamics.integrate import DISPLACE, INTEGRATE
from contactsim.dynamics.kinematics import LOCATE, make_motion
from contactsim.dynamics.projection import ASSEMBLE_CLOSING, ASSEMBLE_PROJECTION, make_projection
from contactsim.dynamics.robots import RobotDynamics
from contactsim.dynamics.slack import CHECK_SLACK, largest_friction
from contactsim.dynamics.tables import State
from contactsim.dynamics.wrenches import SUM_CONTACTS
from contactsim.errors import SceneError, SimulationError
from contactsim.model.carry import carry_state
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.solvers.methods import METHODS
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.solver import Solver
from contactsim.solvers.stopping import Settings, default_settings

STAGES = ("collision", "problem", "solve", "project", "integrate", "dynamics")
_MOST_ATTEMPTS = 8  # at a step whose solve keeps moving shapes out of their slack
_MOST_CLOSINGS = 4  # Newton steps that close the loops after a step; one is the rule
_PROJECTION_SHARE = 5  # it gets a fifth of a method's iterations; the next step takes up the rest


@dataclass(frozen=True)
class Snapshot:
    """All that the future depends on. Restored, the simulation continues bit for bit."""

    steps: int
    state: State
    memories: tuple[object, object]  # of the step's solver, and of the projection's
    report: Report
    model: Model | None = None  # if objects have been added or removed
    devices: Any = field(default_factory=lambda: ({}, {}))  # sensors' memories; commands under way


class Engine:
    def __init__(self, model: Model, device: str) -> None:
        self._first_model, self._device = model, device
        self.steps, self.report = 0, Report(0, 0.0, True)
        self.clock = (0.0,) * (len(STAGES) + 1)  # s: when each stage of the last step began
        check_method(model.scene.solver.method, device, model.elements, model.soft_start[-1])
        self._take_up(model, copy.deepcopy(model.start))
        if METHODS[model.scene.solver.method].most_constraints < math.inf:
            self._detect()
            rows = len(self.state.joint_impulse) + self._found.used[0]
            METHODS[model.scene.solver.method].check_room(rows, SceneError)

    def step(self) -> None:
        """Advance by one time step. The state changes only in the last stage but one."""
        for _ in range(_MOST_ATTEMPTS):
            started = perf_counter()
            self._detect()
            if self._found.used[0] > len(self._found.items):
                self._make_room(2 * self._found.used[0])
                self._detect()
            detected = perf_counter()
            self._assemble()
            assembled = perf_counter()
            report = self._solver.solve()
            if not math.isfinite(report.residual):
                raise SimulationError(f"the step from {self.time:g} s has no finite solution")
            if self._check_slack():
                break
        solved = perf_counter()
        if self._projects and self._assemble_projection():
            self._projector.solve()
        projected = perf_counter()
        self._integrate()
        integrated = perf_counter()
        self.locate()
        if self._projects and self.model.loops:
            self._close_loops()
        self.steps, self.report = self.steps + 1, report
        self.clock = started, detected, assembled, solved, projected, integrated, perf_counter()

    def locate(self) -> None:
        """Recompute the robots' terms and all placements. Due after any change of the state."""
        self._robots.update()
        self._locate()

    @property
    def time(self) -> float:
        return self.steps * self.model.scene.timestep

    @property
    def out_of_time(self) -> bool:
        """Whether the last step's solver was stopped by its time budget."""
        options, (iterations, _, converged) = self.model.scene.solver, self.report
        return bool(options.time_budget) and not converged and iterations < options.iteration_limit

    def contact_sums(self) -> Array:
        """(parts, 6): the contact force on each, and its torque about the world's origin."""
        self._sum_contacts()
        return self._sums.reshape(-1, 6).copy()

    def snapshot(self) -> Snapshot:
        memories = self._solver.remember(), self._projector.remember()
        model = None if self.model is self._first_model else self.model
        return Snapshot(self.steps, copy.deepcopy(self.state), memories, self.report, model)

    def restore(self, saved: Snapshot) -> None:
        model = saved.model or self._first_model
        if _layout(saved.state) != _layout(model.start) or _cast(model) != _cast(self.model):
            raise ValueError("this snapshot is of another scene")
        if model is not self.model:
            self._take_up(model, copy.deepcopy(saved.state))
        if len(saved.state.contacts.items) != len(self.state.contacts.items):
            self._make_room(len(saved.state.contacts.items))
        _copy_into(self.state, saved.state)
        self._solver.recall(saved.memories[0])
        self._projector.recall(saved.memories[1])
        self.steps, self.report = saved.steps, saved.report
        self.locate()

    def reserve(self, contacts: int) -> None:
        """Make room now, so that no step has to."""
        if contacts > len(self.state.contacts.items):
            self._make_room(contacts)

    def change_model(self, model: Model) -> None:
        """Go on with one that has gained or lost objects."""
        check_method(model.scene.solver.method, self._device, model.elements, model.soft_start[-1])
        self._take_up(model, carry_state(self.model, self.state, model))

    def _take_up(self, model: Model, state: State) -> None:
        self.model, self.state = model, state
        self.geometry, self.motion = model.geometry.movable(), make_motion(model.mechanism)
        self._robots = RobotDynamics(model.robots.pinocchio, model.mechanism.slot, state)
        self.terms = self._robots.terms
        self._make_room(len(state.contacts.items))
        self.locate()
        fresh = ~state.before.frames["rotation"].any(axis=(1, 2))
        state.before.frames[fresh] = self.motion.frames[fresh]

    def _close_loops(self) -> None:
        for _ in range(_MOST_CLOSINGS):
            if not self._assemble_closing():
                break
            self._projector.solve()
            self._displace()
            self.locate()

    def _make_room(self, contacts: int) -> None:
        """Allocate all that is sized by the number of contacts, and bind every stage anew."""
        model, mechanism, options = self.model, self.model.mechanism, self.model.scene.solver
        kept = self.state.contacts._replace(items=np.resize(self.state.contacts.items, contacts))
        state = self.state = self.state._replace(contacts=kept)
        found = self._found = make_contact_list(contacts)
        terms, motion, shapes = self.terms, self.motion, self.geometry.shapes
        problem = make_problem(mechanism, model.elements, model.soft_start, state, contacts)
        projection, midpoint = make_projection(problem), make_midpoint(mechanism)
        self.problem = problem
        self._projects = options.options.projects
        settings = default_settings(problem, options.tolerance, options.iteration_limit)
        self._solver = self._make_solver(problem, settings)
        most = METHODS[options.method].max_iterations // _PROJECTION_SHARE
        self._projector = self._make_solver(projection, default_settings(projection, None, most))
        self._locate = LOCATE.bind(mechanism, state, terms, motion, shapes)
        where, scratch = (
            (state.nodes, state.velocity, state.slack),
            make_scratch(self.geometry, contacts),
        )
        self._detect = DETECT.bind(self.geometry, *where, mechanism.timestep, kept, scratch, found)
        self._assemble = ASSEMBLE.bind(
            mechanism, state, terms, motion, shapes, found, midpoint, problem
        )
        lift = largest_friction(shapes) if options.options.lifts else 0.0
        self._check_slack = CHECK_SLACK.bind(
            mechanism, state, motion, shapes, problem.velocity, lift
        )
        self._assemble_projection = ASSEMBLE_PROJECTION.bind(
            mechanism, state, found, problem, projection
        )
        self._integrate = INTEGRATE.bind(
            mechanism,
            terms,
            midpoint,
            motion.frames,
            shapes,
            found,
            problem,
            projection.velocity,
            state,
        )
        self._sums = np.zeros((len(model.parts), 2, 3))
        self._sum_contacts = SUM_CONTACTS.bind(kept, shapes, mechanism.timestep, self._sums)
        if model.loops:
            self._assemble_closing = ASSEMBLE_CLOSING.bind(
                mechanism, state, motion.frames, projection
            )
            self._displace = DISPLACE.bind(mechanism, projection.velocity, state)

    def _make_solver(self, problem: Problem, settings: Settings) -> Solver:
        chosen = self.model.scene.solver
        settings = settings._replace(time_budget=chosen.time_budget or math.inf)
        return make_solver(chosen.method, chosen.options, self._device, problem, settings)


def _cast(model: Model) -> tuple[list[str], list[str]]:
    """What adding and removing objects never changes."""
    return [*model.robots.joints], [link.name for link in model.robots.links]


def _layout(state: State) -> list[tuple[int, ...]]:
    return [array.shape for array in state if isinstance(array, np.ndarray)]


def _copy_into(target: Any, source: Any) -> None:
    """Overwrite nested tuples of arrays in place, so that the bound stages see the change."""
    if isinstance(target, np.ndarray):
        target[...] = source
    else:
        for old, new in zip(target, source, strict=True):
            _copy_into(old, new)
