"""A model's state and workspace, with each stage of a step bound to them."""

import copy
import math
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from contactsim.devices import check_method, make_solver
from contactsim.dynamics.kinematics import make_motion
from contactsim.dynamics.robots import RobotDynamics
from contactsim.dynamics.tables import State
from contactsim.errors import SceneError, SimulationError
from contactsim.model.carry import carry_state
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.solvers.methods import METHODS
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.solver import Solver
from contactsim.solvers.stopping import default_settings
from contactsim.stages import MOST_ATTEMPTS, MOST_CLOSINGS, PROJECTION_SHARE, Stages, World

STAGES = ("collision", "problem", "solve", "project", "integrate", "dynamics")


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
            self.stages.detect()
            rows = len(self.state.joint_impulse) + self.stages.found.used[0]
            METHODS[model.scene.solver.method].check_room(rows, SceneError)

    def step(self) -> None:
        """Advance by one time step. The state changes only in the last stage but one."""
        for _ in range(MOST_ATTEMPTS):
            started = perf_counter()
            stages = self._detect()
            detected = perf_counter()
            stages.assemble()
            assembled = perf_counter()
            report = stages.solver.solve()
            if not math.isfinite(report.residual):
                raise SimulationError(f"the step from {self.time:g} s has no finite solution")
            if stages.check_slack():
                break
        solved = perf_counter()
        if self._projects and stages.assemble_projection():
            stages.projector.solve()
        projected = perf_counter()
        stages.integrate()
        integrated = perf_counter()
        self.locate()
        if self._projects and self.model.loops:
            self._close_loops()
        self.steps, self.report = self.steps + 1, report
        self.clock = started, detected, assembled, solved, projected, integrated, perf_counter()

    def locate(self) -> None:
        """Recompute the robots' terms and all placements. Due after any change of the state."""
        self._robots.update()
        self.stages.locate()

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
        self.stages.sum_contacts()
        return self.stages.world.sums.reshape(-1, 6).copy()

    def snapshot(self) -> Snapshot:
        memories = self.stages.solver.remember(), self.stages.projector.remember()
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
        self.stages.solver.recall(saved.memories[0])
        self.stages.projector.recall(saved.memories[1])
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
        self.model, self._projects = model, model.scene.solver.options.projects
        self._robots = RobotDynamics(model.robots.pinocchio, model.mechanism.slot, state)
        self.terms, self.motion = self._robots.terms, make_motion(model.mechanism)
        self.geometry, sums = model.geometry.movable(), np.zeros((len(model.parts), 2, 3))
        fixed = model.mechanism, model.elements, model.soft_start, self.geometry
        self._bind(World(*fixed, state, self.terms, self.motion, sums))
        self.locate()
        fresh = ~state.before.frames["rotation"].any(axis=(1, 2))
        state.before.frames[fresh] = self.motion.frames[fresh]

    def _detect(self) -> Stages[Solver]:
        """Returns the stages, which are new ones if the contacts needed more room."""
        self.stages.detect()
        while room := self.stages.room_needed:
            self._make_room(room)
            self.stages.detect()
        return self.stages

    def _close_loops(self) -> None:
        assemble, displace = self.stages.closing
        for _ in range(MOST_CLOSINGS):
            if not assemble():
                break
            self.stages.projector.solve()
            displace()
            self.locate()

    def _make_room(self, contacts: int) -> None:
        self._bind(self.stages.world.with_room(contacts))

    def _bind(self, world: World) -> None:
        self.stages: Stages[Solver] = Stages(
            world, self._make_solvers, self.model.scene.solver.options.lifts
        )
        self.state, self.problem = world.state, self.stages.problem
        if self.model.loops:
            _ = self.stages.closing  # compiled now, and not in the first step

    def _make_solvers(self, problem: Problem, projection: Problem) -> tuple[Solver, Solver]:
        chosen = self.model.scene.solver
        settings = default_settings(problem, chosen.tolerance, chosen.iteration_limit)
        most = METHODS[chosen.method].max_iterations // PROJECTION_SHARE
        return (
            make_solver(chosen, self._device, problem, settings),
            make_solver(chosen, self._device, projection, default_settings(projection, None, most)),
        )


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
