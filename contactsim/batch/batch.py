"""Many worlds of one scene, stepped together."""

import os
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from contactsim.batch.arguments import Which, chosen
from contactsim.batch.objects import BatchBody, BatchSoftBody
from contactsim.batch.parameters import Adjustable
from contactsim.batch.poses import origins
from contactsim.batch.robot import BatchRobot
from contactsim.devices import check_device
from contactsim.errors import Named, SceneError, SimulationError, within
from contactsim.model.skeleton import make_skeleton
from contactsim.numerics.compiler import Array
from contactsim.scene.load import Source, load_scene
from contactsim.scene.schema import Scene
from contactsim.sensors.contacts import Wrench
from contactsim.simulation import Simulation
from contactsim.worlds.member import Blueprint
from contactsim.worlds.worlds import Worlds

MOST_WORLDS = 100_000
_LONGEST_STRIDE = 100  # steps, between which Ctrl-C can be heard


@dataclass(frozen=True)
class BatchStats:
    """(worlds,) each."""

    iterations: Array  # of the last step
    residual: Array  # m/s, likewise; not finite if it failed
    converged: Array
    unconverged_steps: Array  # since the last reset


class Batch(Adjustable):
    """`count` copies of a scene, as `Simulation` takes it. No world affects another.

    On the CPU it uses so many `threads`, by default one for each processor.
    """

    def __init__(
        self, scene: Source, count: int, device: str | None = None, threads: int | None = None
    ) -> None:
        threads = len(os.sched_getaffinity(0)) if threads is None else threads
        for name, number in (("count", count), ("threads", threads)):
            if not (isinstance(number, Integral) and 1 <= number <= MOST_WORLDS):
                raise SceneError(f"{name} must be from 1 to {MOST_WORLDS}, not {number!r}")
        loaded = load_scene(scene)
        self.count, self.device = int(count), device or loaded.scene.solver.device
        check_device(self.device)
        with within(loaded.label):
            _check_scene(loaded.scene)
        one = self._one = Simulation(loaded, "cpu")
        model, self.timestep = one.engine.model, one.timestep
        worlds = Worlds(blueprint_of(one), self.count, self.device, threads)
        super().__init__(model, worlds)
        robots = {name: BatchRobot(r, worlds, self.timestep) for name, r in one.robots.items()}
        self.robots = Named("robot", robots)
        self.bodies = Named("body", {name: BatchBody(name, model, worlds) for name in one.bodies})
        self.soft_bodies = Named(
            "soft body", {name: BatchSoftBody(name, model, worlds) for name in one.soft_bodies}
        )

    def __len__(self) -> int:
        return self.count

    def step(self, count: int = 1, worlds: Which = None) -> None:
        """A world with no finite solution stays before that step. It raises once the rest end."""
        if not (isinstance(count, Integral) and count >= 0):
            raise SceneError(f"cannot take {count!r} steps")
        indices, failed = chosen(worlds, self.count), np.zeros(0, int)
        while count and len(indices):
            stride = 1 if self._play_script(indices) else min(count, _LONGEST_STRIDE)
            stopped = self._worlds.step(stride, indices)
            if len(stopped):
                indices, failed = np.setdiff1d(indices, stopped), np.union1d(failed, stopped)
            count -= stride
        if len(failed):
            raise SimulationError(
                f"a step has no finite solution, or too many contacts, in the worlds {failed}"
            )

    def reset(self, worlds: Which = None) -> None:
        """Go back to time zero, with its commands. Friction, mass and stiffness stay as set."""
        self._worlds.reset(chosen(worlds, self.count))

    @property
    def time(self) -> Array:
        return self._progress["steps"] * self.timestep

    @property
    def stats(self) -> BatchStats:
        iterations, residual, missed = (
            self._progress[field].copy() for field in ("iterations", "residual", "unconverged")
        )
        return BatchStats(iterations, residual, residual < self._worlds.tolerance, missed)

    def contact_wrench(self, name: str) -> Wrench:
        """What everything exerted on `name` in the last step, as in `Simulation.contact_wrench`."""
        force, torque = (
            self._worlds.read("sums")[:, self._one.select(name)].sum(axis=1).swapaxes(0, 1)
        )
        if name in self.soft_bodies:
            body = self.soft_bodies[name]
            origin = body.position - self.timestep * body.velocity
        else:
            part = self._model.parts[self._one.part_name(name)]
            origin = origins(part, self._worlds.read("frames_before"))
        return Wrench(force, torque - np.cross(origin, force))

    @property
    def _progress(self) -> Array:
        return self._worlds.read("progress")[:, 0]

    def _play_script(self, indices: Array) -> bool:
        """Each world by its own clock. Returns whether any is still in it."""
        script, steps = self._one.script, self._progress["steps"][indices]
        due = np.unique(steps[steps < script.steps]).tolist()
        for step in due:
            for owner, fields in script.orders(step).items():
                handle = self.robots[owner] if owner in self.robots else self.soft_bodies[owner]
                handle.command(**fields, worlds=indices[steps == step])
        return bool(due)


def blueprint_of(sim: Simulation) -> Blueprint:
    model, solver = sim.engine.model, sim.scene.solver
    settings = solver.settings_for(sim.engine.problem)
    tables = model.mechanism, model.elements, model.soft_start, model.geometry
    return Blueprint(make_skeleton(model.robots.pinocchio), *tables, model.start, settings)


def _check_scene(scene: Scene) -> None:
    if scene.solver.method != "newton":
        raise SceneError(f"a batch has the method newton, not {scene.solver.method}")
    if scene.solver.time_budget:
        raise SceneError("a batch takes no time_budget")
    for name, robot in scene.robots.items():
        if robot.command_delay or robot.command_dropout:
            raise SceneError(f"robots.{name}: a batch takes no command_delay or command_dropout")
