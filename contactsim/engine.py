"""A model's state and workspace, with each stage of a step bound to them."""

import copy
import math
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NoReturn

import numpy as np

from contactsim.collision.contacts import MOST_CONTACTS
from contactsim.devices import check_method, make_solver
from contactsim.dynamics.kinematics import make_motion
from contactsim.dynamics.robots import RobotDynamics
from contactsim.dynamics.tables import State
from contactsim.errors import SceneError, SimulationError
from contactsim.model.burial import warn_of_burial
from contactsim.model.carry import carry_state
from contactsim.model.model import Model
from contactsim.model.skeleton import make_skeleton
from contactsim.numerics.compiler import Array
from contactsim.numerics.memory import Memory, prefixed, under
from contactsim.solvers.methods import METHODS
from contactsim.solvers.problem import Problem, Report, trimmed_copy
from contactsim.solvers.solver import Solver
from contactsim.stages import MOST_ATTEMPTS, MOST_CLOSINGS, Stages, World, projection_settings

STAGES = ("collision", "problem", "solve", "project", "integrate", "dynamics")


@dataclass(frozen=True)
class Snapshot:
    """All that the future depends on. Restored, the simulation continues bit for bit."""

    steps: int
    state: State
    memory: Memory  # of the solvers, the sensors, and the commands under way
    report: Report
    model: Model | None = None  # if objects have been added or removed
    unconverged: int = 0


class Engine:
    def __init__(self, model: Model, device: str) -> None:
        self.first_model, self._device = model, device
        self.steps, self.report = 0, Report(0, 0.0, True)
        self.unconverged = 0  # steps
        self.trouble: Problem | None = None  # of the last step that failed or did not converge
        self.clock = (0.0,) * (len(STAGES) + 1)  # s: when each stage of the last step began
        check_method(model.scene.solver.method, device, model.elements, model.soft_start[-1])
        self._take_up(model, copy.deepcopy(model.start))
        try:
            rows = len(self.state.joint_impulse) + self._detect().found.used[0]
        except SimulationError as error:
            raise SceneError(error) from None
        METHODS[model.scene.solver.method].check_room(rows, SceneError)

    def step(self) -> None:
        """Advance by one time step. The state changes only in the last stage but one."""
        self._slack[:] = self.state.slack
        for _ in range(MOST_ATTEMPTS):
            started = perf_counter()
            stages = self._detect()
            detected = perf_counter()
            stages.assemble()
            assembled = perf_counter()
            report = stages.solver.solve()
            if not (math.isfinite(report.residual) and stages.is_finite()):
                self._keep_problem()
                self._refuse("has no finite solution")
            if stages.review():
                break
        else:
            report = report._replace(converged=False)
        if not report.converged:
            self.unconverged += 1
            self._keep_problem()
        solved = perf_counter()
        if self._projects and stages.assemble_projection():
            stages.projector.solve()
        projected = perf_counter()
        stages.integrate()
        integrated = perf_counter()
        self.locate()
        if stages.restrain():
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
        solve, budget = STAGES.index("solve"), self.model.scene.solver.time_budget or math.inf
        return not self.report.converged and self.clock[solve + 1] - self.clock[solve] >= budget

    @property
    def turn(self) -> float:
        """rad: the most that a rigid shape turns in a step. A ball's turn does no harm."""
        shapes = self.geometry.shapes
        spins = np.linalg.norm(shapes["spin"][shapes["extent"] > 0], axis=1)
        return self.model.scene.timestep * float(spins.max(initial=0))

    def contact_sums(self) -> Array:
        """(parts, 6): the contact force on each, and its torque about the world's origin."""
        self.stages.sum_contacts()
        return self.stages.world.sums.reshape(-1, 6).copy()

    def snapshot(self) -> Snapshot:
        memory = Memory()
        for name, solver in self._solvers.items():
            memory |= prefixed(name, solver.remember())
        model = None if self.model is self.first_model else self.model
        state = copy.deepcopy(self.state)
        return Snapshot(self.steps, state, memory, self.report, model, self.unconverged)

    def restore(self, saved: Snapshot) -> None:
        """From one that another method or device made, the solvers start afresh."""
        model = saved.model or self.first_model
        if _layout(saved.state) != _layout(model.start) or _cast(model) != _cast(self.model):
            raise SceneError("this snapshot is of another scene")
        if model is not self.model:
            self._take_up(model, copy.deepcopy(saved.state))
        memories = {name: under(name, saved.memory) for name in self._solvers}
        room = len(saved.state.contacts.items)
        if room != len(self.state.contacts.items) or not any(memories.values()):
            self._make_room(room)
        _copy_into(self.state, saved.state)
        for name, solver in self._solvers.items():
            if memories[name]:
                solver.recall(memories[name])
        self.steps, self.report, self.unconverged = saved.steps, saved.report, saved.unconverged
        self.locate()

    def reserve(self, contacts: int) -> None:
        """Make room now, so that no step has to."""
        if contacts > len(self.state.contacts.items):
            self._make_room(contacts)

    def change_model(self, model: Model) -> None:
        """Go on with one that has gained or lost objects."""
        check_method(model.scene.solver.method, self._device, model.elements, model.soft_start[-1])
        state = carry_state(self.model, self.state, model)
        warn_of_burial(model, state.nodes, self.model.soft_bodies)
        self._take_up(model, state)

    @property
    def _solvers(self) -> dict[str, Solver]:
        """By their names in a snapshot."""
        name = f"{self.model.scene.solver.method}.{self._device}"
        return {f"{name}.step": self.stages.solver, f"{name}.projection": self.stages.projector}

    def _take_up(self, model: Model, state: State) -> None:
        self.model, self._projects = model, model.scene.solver.options.projects
        self._robots = RobotDynamics(model.robots.pinocchio, model.mechanism.slot, state)
        self.terms, self.motion = self._robots.terms, make_motion(model.mechanism)
        self.geometry, sums = model.geometry.movable(), np.zeros((len(model.parts), 2, 3))
        links, self._slack = make_skeleton(model.robots.pinocchio).links, state.slack.copy()
        fixed = model.mechanism, links, model.elements, model.soft_start, self.geometry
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
        if self.stages.found.used[0] > MOST_CONTACTS:
            self.trouble = None
            self._refuse(f"has more contacts than the limit of {MOST_CONTACTS:,}")
        return self.stages

    def _refuse(self, reason: str) -> NoReturn:
        self.state.slack[:] = self._slack  # which the step's earlier attempts have widened
        raise SimulationError(f"the step from {self.time:g} s {reason}")

    def _keep_problem(self) -> None:
        """Assembling it again brings back the guess that its solve began with."""
        problem = self.problem
        velocity, impulse = problem.velocity.copy(), problem.impulse[: problem.used[0]].copy()
        self.stages.assemble()
        self.trouble = trimmed_copy(problem)
        problem.velocity[:], problem.impulse[: len(impulse)] = velocity, impulse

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
            world, self._make_solvers, self.model.scene.solver.options
        )
        self.state, self.problem = world.state, self.stages.problem
        if self.model.loops:
            _ = self.stages.closing  # compiled now, and not in the first step

    def _make_solvers(self, problem: Problem, projection: Problem) -> tuple[Solver, Solver]:
        chosen = self.model.scene.solver
        brief = projection_settings(projection, METHODS[chosen.method].max_iterations)
        return (
            make_solver(chosen, self._device, problem, chosen.settings_for(problem)),
            make_solver(chosen, self._device, projection, brief),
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
