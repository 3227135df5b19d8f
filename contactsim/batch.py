"""Many worlds of one scene, stepped together."""

import functools
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from contactsim.engine.arguments import Which, check_count, check_seed, chosen
from contactsim.engine.controls import TAKEN
from contactsim.engine.engine import Engine, Snapshot
from contactsim.errors import Named, SceneError, SimulationError
from contactsim.handles.batch.access import Access
from contactsim.handles.batch.actuators import BatchSuctionCup, BatchTendon
from contactsim.handles.batch.force_torque import BatchForceTorque
from contactsim.handles.batch.objects import BatchBody, BatchSoftBody
from contactsim.handles.batch.robot import BatchRobot
from contactsim.handles.batch.stacked import Stacked, stack
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.scene.load import Source
from contactsim.sensors.contacts import Wrench, total_wrench
from contactsim.sensors.force_torque import ForceTorqueSensor
from contactsim.simulation import Simulation, prepared

_LONGEST_STRIDE = 100  # steps, between which Ctrl-C can be heard


@dataclass(frozen=True)
class BatchStats:
    """(worlds,) each, as in a simulation's `stats`."""

    iterations: Array  # of the last step
    residual: Array  # m/s, likewise; not finite if it failed
    converged: Array
    unconverged_steps: Array  # since the last reset
    substeps: Array  # of the last step


class _Views(dict[int, Simulation]):
    """The `Simulation` of each world, which is made when it is first wanted."""

    def __missing__(self, index: int) -> Simulation:
        self[index] = Simulation.of(self[0].engine.owner, index, self[0])
        return self[index]

    def handle(self, kind: str, name: str, index: int) -> Any:
        """One world's, as from `sim.sensors[name]`."""
        return getattr(self[index], kind)[name]

    def handles(self, kind: str, name: str) -> list[Any]:
        """Those of all the worlds."""
        return [self.handle(kind, name, index) for index in range(self[0].engine.owner.count)]


class Batch:
    """`count` copies of a scene, as `Simulation` takes it. No world affects another.

    On the CPU it uses so many `threads`, by default one for each processor. With
    `device_arrays`, a GPU's commands and readings stay there, and the readings are CuPy's arrays.
    """

    def __init__(
        self,
        scene: Source,
        count: int,
        device: str | None = None,
        threads: int | None = None,
        method: str | None = None,
        device_arrays: bool = False,
    ) -> None:
        threads = len(os.sched_getaffinity(0)) if threads is None else threads
        check_count("count", count)
        check_count("threads", threads)
        engine = self._engine = Engine(prepared(scene, method), int(count), device, threads)
        access = self._access = Access(engine, device_arrays)
        first = self._first = Simulation.of(engine, 0)
        views = self._views = _Views({0: first})
        self.count, self.device, self.timestep = engine.count, engine.device, first.timestep
        self.robots = Named(
            "robot",
            {
                n: BatchRobot(access, functools.partial(views.handle, "robots", n))
                for n in first.robots
            },
        )
        """By name. Their commands and readings are arrays of (worlds, joints)."""
        self.sensors = Named("sensor", {name: self._sensor(name) for name in first.sensors})
        """Each has the readings of a simulation's, with a first axis over the worlds."""
        self._listed: Model | None = None
        for index in range(self.count if first.has_delays else 0):
            views[index]  # made now, since a late one would miss steps

    def __len__(self) -> int:
        return self.count

    def world(self, index: int) -> Simulation:
        """One of them, with all that a simulation has. Objects that it adds come to every world."""
        if not isinstance(index, Integral):
            raise SceneError(f"expected the index of a world, not {index!r:.60}")
        return self._views[chosen(index, self.count).item()]

    @property
    def bodies(self) -> Named[BatchBody]:
        """The rigid objects, by name."""
        self._list_objects()
        return self._bodies

    @property
    def soft_bodies(self) -> Named[BatchSoftBody]:
        """The soft objects, by name."""
        self._list_objects()
        return self._soft_bodies

    @property
    def tendons(self) -> Named[BatchTendon]:
        """By name."""
        return Named("tendon", self._actuators("tendons", BatchTendon))

    @property
    def suction_cups(self) -> Named[BatchSuctionCup]:
        """By name."""
        return Named("suction cup", self._actuators("suction_cups", BatchSuctionCup))

    @property
    def broken(self) -> dict[str, Array]:
        """(worlds,) each, as a simulation's."""
        broken = self._access.read("state.broken")
        return {name: broken[:, k] > 0 for name, k in self._engine.model.bonds.items()}

    @property
    def bond_forces(self) -> dict[str, Array]:
        """(worlds,) each, in N, likewise."""
        return stack([self._views[index].bond_forces for index in range(self.count)])

    def step(self, count: int = 1, worlds: Which = None) -> None:
        """A world whose step fails stays before that step. It raises once the rest have ended."""
        if not (isinstance(count, Integral) and count >= 0):
            raise SceneError(f"cannot take {count!r} steps")
        indices, errors = chosen(worlds, self.count), dict[int, SimulationError]()
        delays = self._first.has_delays
        while count and len(indices):
            stride = 1 if self._play_script(indices) or delays else min(count, _LONGEST_STRIDE)
            for index in indices.tolist() if delays else ():
                self._views[index].deliver()
            if stopped := self._engine.worlds.step(stride, indices):
                indices, errors = np.setdiff1d(indices, [*stopped]), errors | stopped
            for index in indices.tolist() if delays else ():
                self._views[index].sense()
            count -= stride
        if errors:
            failed = np.array(sorted(errors))
            raise SimulationError(f"in the worlds {failed}: {errors[failed[0]]}")

    def reset(self, worlds: Which = None) -> None:
        """Go back to time zero, with its commands. Friction, mass and stiffness stay as set."""
        indices, start = chosen(worlds, self.count), self._first.start
        self._engine.restore(indices, [start] * len(indices), parameters=False)
        for index in self._views.keys() & indices.tolist():
            self._views[index].recall(start)

    def snapshot(self, worlds: Which = None) -> list[Snapshot]:
        """One for each world, as a simulation's."""
        return [self._views[index].snapshot() for index in chosen(worlds, self.count).tolist()]

    def restore(self, snapshots: Snapshot | Sequence[Snapshot], worlds: Which = None) -> None:
        """Each world from a snapshot of its own, or all from one, which may be a simulation's."""
        indices = chosen(worlds, self.count)
        listed = [snapshots] * len(indices) if isinstance(snapshots, Snapshot) else snapshots
        if len(listed) != len(indices):
            raise SceneError(f"expected one snapshot or {len(indices)}, not {len(listed)}")
        self._engine.restore(indices, listed)
        for index, snapshot in zip(indices.tolist(), listed, strict=True):
            self._views[index].recall(snapshot)

    def seed(self, seed: int, worlds: Which = None) -> None:
        """Give each world's noise and dropped commands a sequence of its own, from here on."""
        check_seed(seed)
        for index in self._views.keys() & chosen(worlds, self.count).tolist():
            view = self._views[index]
            sources = (np.random.default_rng([seed, index, k]) for k in itertools.count())
            for faults in filter(None, (s.imperfections for s in view.sensors.values())):
                faults.reseed(next(sources))
            for line in filter(None, (robot.transmission for robot in view.robots.values())):
                line.random = next(sources)

    def add(self, objects: Mapping[str, Any]) -> None:
        """Add `bodies` and `soft_bodies` to every world, given as a scene has them."""
        self._engine.add(objects)

    def remove(self, name: str) -> None:
        """Remove a body or soft body from every world, as a simulation's `remove` does."""
        self._engine.remove(name)

    def set_friction(self, name: str, friction: ArrayLike, worlds: Which = None) -> None:
        """Of a robot, a link, an object or the ground, as if the scene had stated it."""
        self._engine.overrides.set_friction(name, friction, chosen(worlds, self.count))

    def set_mass(self, name: str, mass: ArrayLike, worlds: Which = None) -> None:
        """Of a link or an object, in kg. Its inertia goes with it."""
        self._engine.overrides.set_mass(name, mass, indices := chosen(worlds, self.count))
        self._engine.worlds.locate(indices)

    def set_stiffness(self, name: str, stiffness: ArrayLike, worlds: Which = None) -> None:
        """A soft body's Young's modulus, in Pa, or a joint's drive's, in N/m or N m/rad."""
        self._engine.overrides.set_stiffness(name, stiffness, chosen(worlds, self.count))

    @property
    def time(self) -> Array:
        """(worlds,), s."""
        return self._engine.worlds.steps * self.timestep

    @property
    def stats(self) -> BatchStats:
        """How each world's last step went."""
        tally, status = (
            self._engine.worlds.read(name)[:, 0].copy() for name in ("tallies", "status")
        )
        taken = status["outcome"] == TAKEN
        residual, converged = np.where(taken, tally["residual"], np.inf), tally["converged"] & taken
        return BatchStats(
            tally["iterations"], residual, converged, status["unconverged"], tally["substeps"]
        )

    def contact_wrench(self, name: str, against: str | None = None) -> Wrench:
        """(worlds, 3) each, as in `Simulation.contact_wrench`."""
        if against is not None:
            return stack([self._views[i].contact_wrench(name, against) for i in range(self.count)])
        origins = self._access.placed(self._first.part_name(name), "origin")
        return total_wrench(self._access.read("sums"), self._first.select(name), origins)

    def _actuators(self, section: str, kind: Any) -> dict[str, Any]:
        handles, names = self._views.handles, getattr(self._first.scene, section)
        return {n: kind(n, self._access, functools.partial(handles, section, n)) for n in names}

    def _sensor(self, name: str) -> Stacked:
        sensor, find = (
            self._first.sensors[name],
            functools.partial(self._views.handles, "sensors", name),
        )
        if self.device == "cuda" and type(sensor) is ForceTorqueSensor and not sensor.imperfections:
            return BatchForceTorque(name, self._access, self._views, find)
        return Stacked(find)

    def _play_script(self, indices: Array) -> bool:
        """Each world by its own clock. Returns whether any is still in it."""
        script, steps = self._first.script, self._engine.worlds.steps[indices]
        due = np.unique(steps[steps < script.steps]).tolist() if script.steps else []
        for step in due:
            script.play(step, self, worlds=indices[steps == step])
        return bool(due)

    def _list_objects(self) -> None:
        """If any has come or gone."""
        if (model := self._engine.model) is not self._listed:
            access, handles = self._access, functools.partial(self._views.handles, "soft_bodies")
            soft = {
                n: BatchSoftBody(n, access, functools.partial(handles, n))
                for n in model.soft_bodies
            }
            self._bodies = Named("body", {name: BatchBody(name, access) for name in model.bodies})
            self._soft_bodies, self._listed = Named("soft body", soft), model
