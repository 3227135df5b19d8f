"""One world of a scene."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from numpy.typing import ArrayLike

from contactsim.engine.arguments import check_count
from contactsim.engine.controls import TIMED
from contactsim.engine.engine import Engine, Snapshot
from contactsim.engine.snapshots.files import read_snapshot, write_snapshot
from contactsim.engine.view import WorldView
from contactsim.errors import Named, SceneError, within
from contactsim.handles.actuators import SuctionCup, Tendon, bond_forces
from contactsim.handles.body import Body
from contactsim.handles.loads import apply_wrench
from contactsim.handles.robot import Robot
from contactsim.handles.script import Script
from contactsim.handles.soft_body import SoftBody
from contactsim.handles.thin_body import soft_handles
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.numerics.memory import prefixed, under
from contactsim.scene.load import LoadedScene, Source, load_scene
from contactsim.scene.schema import Scene
from contactsim.sensors.build import build_sensors, with_checked_sensors
from contactsim.sensors.contacts import Contacts, Wrench, contact_wrench, penetration, total_wrench
from contactsim.sensors.doubts import step_doubts
from contactsim.sensors.tactile import TactileSensor
from contactsim.solvers.saved import save_problem
from contactsim.support.files import user_path
from contactsim.support.journal import journaled


@dataclass(frozen=True)
class Stats:
    """How the last step went."""

    iterations: int  # of the solver, in all its substeps and in the attempts that were taken back
    residual: float  # m/s, the largest of its substeps
    converged: bool  # if not, a substep took the solver's best iterate, or was still too long
    penetration: float  # m, the deepest overlap at its start
    times: dict[str, float]  # s of wall time, by stage
    out_of_time: bool = False  # whether it was the time budget that kept it from converging
    unconverged_steps: int = 0  # since time zero
    turn: float = 0.0  # rad, the most that a rigid shape other than a ball turned in it
    substeps: int = 1  # into which it was split


class Simulation:
    """A scene in motion.

    `scene` is a scene file, a bare URDF or xacro, the name of a bundled scene, or a dictionary
    shaped like a scene file. `device` and `method` override the scene's; a method may have options,
    as in "ccp:omega=0.5". So many `threads` share the work on soft bodies, and give the same bits
    as one does. Mistakes raise `SceneError`.
    """

    def __init__(
        self, scene: Source, device: str | None = None, method: str | None = None, threads: int = 1
    ) -> None:
        check_count("threads", threads)
        self._attach(Engine(prepared(scene, method), 1, device, int(threads)), 0)

    @classmethod
    def of(cls, engine: Engine, index: int, first: "Simulation | None" = None) -> "Simulation":
        """One world of an engine, for a `Batch`. The `first` must be made before any step."""
        world = cls.__new__(cls)
        world._attach(engine, index, first)
        return world

    def _attach(self, owner: Engine, index: int, first: "Simulation | None" = None) -> None:
        engine = self.engine = WorldView(owner, index)
        self.timestep, self.device = owner.model.scene.timestep, owner.device
        self._listed: Model | None = None
        self._bodies, self._soft_bodies = Named[Body]("body"), Named[SoftBody]("soft body")
        self.robots = Named("robot", {name: Robot(name, engine) for name in self.scene.robots})
        """By name."""
        with within(owner.loaded.label):
            self.sensors = build_sensors(engine)
            """By name. One that a URDF has is "robot/sensor"."""
            self.script: Script = first.script if first else Script(self.scene, self)
        self.tactile_sensors = {n: s for n, s in self.sensors.items() if type(s) is TactileSensor}
        self.script_duration = self.script.steps * self.timestep
        """s."""
        self._lines = {name: r.transmission for name, r in self.robots.items() if r.transmission}
        self._imperfect = [s for s in self.sensors.values() if s.imperfections]
        self.start: Snapshot = first.start if first else self.snapshot()
        """Of time zero."""
        self.recall(self.start)

    @property
    def scene(self) -> Scene:
        """Its checked keys, with the objects that it has now."""
        return self.engine.model.scene

    @property
    def bodies(self) -> Named[Body]:
        """The rigid objects, by name."""
        self._list_objects()
        return self._bodies

    @property
    def soft_bodies(self) -> Named[SoftBody]:
        """The soft objects, by name."""
        self._list_objects()
        return self._soft_bodies

    @property
    def tendons(self) -> Named[Tendon]:
        """By name."""
        return Named("tendon", {name: Tendon(name, self.engine) for name in self.scene.tendons})

    @property
    def suction_cups(self) -> Named[SuctionCup]:
        """By name."""
        return Named(
            "suction cup", {n: SuctionCup(n, self.engine) for n in self.scene.suction_cups}
        )

    @property
    def broken(self) -> dict[str, bool]:
        """Whether each loop or attachment that can break has. The latter are like "fruit/world"."""
        broken = self.engine.read("state.broken")
        return {name: bool(broken[k]) for name, k in self.engine.model.bonds.items()}

    @property
    def bond_forces(self) -> dict[str, float]:
        """N: what each of those bore in the last step."""
        return bond_forces(self.engine)

    def step(self, count: int = 1) -> None:
        """Advance by `count` time steps. One that fails raises `SimulationError` instead."""
        if count < 0:
            raise SceneError(f"cannot take {count} steps")
        engine, script = self.engine, self.script
        for _ in range(count):
            if script.steps and engine.steps < script.steps:
                script.play(engine.steps, self)
            if self._lines:
                self.deliver()
            engine.step()
            if self._imperfect:
                self.sense()

    @property
    def has_delays(self) -> bool:
        """Whether `deliver` or `sense` has anything to do."""
        return bool(self._lines or self._imperfect)

    def deliver(self) -> None:
        """The part of a step that gives the drives those commands which were delayed until now."""
        for name in self._lines:
            self.robots[name].deliver()

    def sense(self) -> None:
        """The part of a step that moves on the sensors' filters, noise and delays."""
        for sensor in self._imperfect:
            sensor.update()

    @property
    def time(self) -> float:
        """s."""
        return self.engine.time

    @property
    def contacts(self) -> Contacts:
        """Those of the last step."""
        return Contacts(self.engine.model, self.engine.state)

    @property
    def stats(self) -> Stats:
        """How the last step went."""
        engine = self.engine
        iterations, residual, converged, out_of_time, substeps, times = engine.read("tallies").item(
            0
        )
        return Stats(
            iterations,
            residual,
            converged,
            penetration=penetration(engine.state),
            times=dict(zip(TIMED, times.tolist(), strict=True)),
            out_of_time=out_of_time,
            unconverged_steps=engine.read("status")["unconverged"].item(),
            turn=engine.turn,
            substeps=substeps,
        )

    @property
    def doubts(self) -> list[str]:
        """Any reasons not to trust a reading of the last step, in words."""
        soft = (doubt for body in self.soft_bodies.values() for doubt in body.doubts)
        return [*step_doubts(self.engine.state, self.engine.report.converged), *soft]

    @journaled("")
    def set_friction(self, name: str, friction: float) -> None:
        """Of a robot, a link, an object or the ground, as if the scene had stated it."""
        self.engine.owner.overrides.set_friction(name, friction, self.engine.indices)

    @journaled("")
    def set_mass(self, name: str, mass: float) -> None:
        """Of a link or an object, in kg. Its inertia goes with it."""
        self.engine.owner.overrides.set_mass(name, mass, self.engine.indices)
        self.engine.owner.worlds.locate(self.engine.indices)

    @journaled("")
    def set_stiffness(self, name: str, stiffness: float) -> None:
        """A soft body's Young's modulus, in Pa, or a joint's drive's, in N/m or N m/rad."""
        self.engine.owner.overrides.set_stiffness(name, stiffness, self.engine.indices)

    def contact_wrench(self, name: str, against: str | None = None) -> Wrench:
        """What `against`, or else everything, exerted on `name` in the last step.

        A name is "robot/link", a whole robot, a body, a soft body or "ground". The wrench is in
        world axes, about the origin of `name`: a soft body's centre of mass, a robot's root link.
        """
        engine, on, origin = self.engine, self.select(name), self.origin(name)
        if against is not None:
            return contact_wrench(engine.model, engine.state, on, self.select(against), origin)
        force, torque = total_wrench(engine.read("sums")[None], on, origin[None])
        return Wrench(force[0], torque[0])

    @journaled("")
    def apply_wrench(
        self,
        name: str,
        force: ArrayLike = (0, 0, 0),
        torque: ArrayLike = (0, 0, 0),
        point: ArrayLike | None = None,
        duration: float | None = None,
    ) -> None:
        """Push a link, body or soft body, in world axes, for `duration` s or until the next call.

        The force acts at the centre of mass, or at a `point` in the thing's own axes. A soft
        body's point is one of its shape at rest, and moves with the material.
        """
        apply_wrench(self.engine, self.part_name(name), (force, torque), point, duration)

    @journaled("")
    def add(self, objects: Mapping[str, Any]) -> None:
        """Add `bodies` and `soft_bodies`, given as a scene has them. All else goes on as it was."""
        self.engine.owner.add(objects)

    def add_body(self, name: str, **keys: Any) -> Body:
        """Add one, with the keys that a scene has for it."""
        self.add({"bodies": {name: keys}})
        return self.bodies[name]

    def add_soft_body(self, name: str, **keys: Any) -> SoftBody:
        """Add one, with the keys that a scene has for it."""
        self.add({"soft_bodies": {name: keys}})
        return self.soft_bodies[name]

    @journaled("")
    def remove(self, name: str) -> None:
        """Remove a body or soft body, and any loop, tendon or suction cup that is on it."""
        self.engine.owner.remove(name)

    def snapshot(self) -> Snapshot:
        """All that its future depends on, for `restore`."""
        saved = self.engine.owner.snapshot(self.engine.index)
        for name, sensor in self.sensors.items():
            saved.memory.update(prefixed(f"sensors.{_quoted(name)}", sensor.remember()))
        for name, line in self._lines.items():
            saved.memory.update(prefixed(f"commands.{_quoted(name)}", line.remember()))
        return saved

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot, from which it continues bit for bit."""
        self.engine.owner.restore(self.engine.indices, [snapshot])
        self.recall(snapshot)

    def recall(self, snapshot: Snapshot) -> None:
        """The part of `restore` that is for its sensors, and its commands under way."""
        for name, sensor in self.sensors.items():
            if memory := under(f"sensors.{_quoted(name)}", snapshot.memory):
                sensor.recall(memory)
        for name, line in self._lines.items():
            if memory := under(f"commands.{_quoted(name)}", snapshot.memory):
                line.recall(memory, len(snapshot.state.commands))

    def save_snapshot(self, path: str | os.PathLike[str]) -> None:
        """Write the present to a file, for `load_snapshot` in a simulation of the same scene."""
        write_snapshot(self.snapshot(), self.engine.owner.first_model, user_path(path))

    def load_snapshot(self, path: str | os.PathLike[str]) -> None:
        """Restore what `save_snapshot` wrote. If that cannot be done, nothing changes."""
        saved = read_snapshot(
            user_path(path), self.engine.owner.first_model, self.engine.owner.loaded
        )
        present = self.snapshot()
        try:
            with within(f"{path}: cannot be restored"):
                self.restore(saved)
        except SceneError:
            self.restore(present)
            raise

    def save_problem(self, path: str | os.PathLike[str]) -> None:
        """Write the last step that failed or did not converge, for `contactsim solve`."""
        if (problem := self.engine.trouble) is None:
            raise SceneError("there is no step whose solve failed or did not converge")
        save_problem(problem, user_path(path), self.scene.solver.as_text)

    def reset(self) -> None:
        """Go back to time zero, its commands and objects. Friction, mass and stiffness stay."""
        self.engine.owner.restore(self.engine.indices, [self.start], parameters=False)
        self.recall(self.start)

    def select(self, name: str) -> Array:
        """(parts,): a mask of the one with this name, or of a robot's links and what they hold."""
        self._list_objects()
        return self._select(name)

    def part_name(self, name: str) -> str:
        """A robot's name stands for its root link."""
        return f"{name}/{self.robots[name].root_link}" if name in self.robots else name

    def origin(self, name: str) -> Array:
        """(3,), m: where a thing was at the start of the last step."""
        return self.engine.placement(self.part_name(name))["origin"].copy()

    def _list_objects(self) -> None:
        """If any has come or gone."""
        if (model := self.engine.owner.model) is not self._listed:
            engine, bodies, soft = self.engine, self._bodies, self._soft_bodies
            self._bodies = Named(
                "body", {n: bodies.get(n) or Body(n, engine) for n in model.bodies}
            )
            self._soft_bodies = soft_handles(engine, soft)
            self._listed, self._select = model, functools.cache(model.select)


def prepared(scene: Source, method: str | None) -> LoadedScene:
    """A scene that has been read and checked, with a method in place of its own if one is given."""
    loaded = load_scene(scene).with_method(method)
    with within(loaded.label):
        return replace(loaded, scene=with_checked_sensors(loaded.scene))


def _quoted(name: str) -> str:
    """As a part of an array's name, which is a file's in the archive."""
    return quote(name, safe="").replace(".", "%2E")
