"""The public object."""

import functools
import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike

from contactsim.devices import check_device
from contactsim.engine import STAGES, Engine, Snapshot
from contactsim.errors import Named, SceneError, within
from contactsim.files import user_path
from contactsim.handles.body import Body
from contactsim.handles.loads import apply_wrench
from contactsim.handles.pose import origin_of
from contactsim.handles.robot import Robot
from contactsim.handles.soft_body import SoftBody
from contactsim.model.build import build_model, rebuild_model
from contactsim.numerics.compiler import Array
from contactsim.numerics.memory import prefixed, under
from contactsim.scene.load import LoadedScene, Source, load_scene
from contactsim.scene.schema import Scene
from contactsim.script import Script
from contactsim.sensors.build import build_sensors
from contactsim.sensors.contacts import Contacts, Wrench, contact_wrench, penetration
from contactsim.sensors.tactile import TactileSensor
from contactsim.snapshots.files import read_snapshot, write_snapshot
from contactsim.solvers.saved import save_problem


@dataclass(frozen=True)
class Stats:
    """How the last step went."""

    iterations: int
    residual: float  # m/s
    converged: bool  # if not, the step took the solver's best iterate
    penetration: float  # m, the deepest overlap at its start
    times: dict[str, float]  # s of wall time, by stage
    out_of_time: bool = False  # whether it was the time budget that kept it from converging
    unconverged_steps: int = 0  # since time zero
    turn: float = 0.0  # rad, the most that a rigid shape other than a ball turned in it


class Simulation:
    """A scene in motion.

    `scene` is a scene file, a bare URDF or xacro, the name of a bundled scene, or a dictionary
    shaped like a scene file. `device` and `method` override the scene's; a method may have options,
    as in "ccp:omega=0.5". Mistakes raise `SceneError`.
    """

    def __init__(self, scene: Source, device: str | None = None, method: str | None = None) -> None:
        loaded = self._loaded = load_scene(scene).with_method(method)
        self.timestep, self.device = loaded.scene.timestep, device or loaded.scene.solver.device
        check_device(self.device)
        with within(loaded.label):
            model = build_model(loaded)
            engine = self.engine = Engine(model, self.device)
            self.sensors = build_sensors(engine)
        self.robots = Named("robot", {name: Robot(name, engine) for name in self.scene.robots})
        self.bodies, self.soft_bodies = Named[Body]("body"), Named[SoftBody]("soft body")
        self._list_objects()
        with within(loaded.label):
            self.script = Script(self.scene, self.robots, self.soft_bodies)
        self.tactile_sensors = {n: s for n, s in self.sensors.items() if type(s) is TactileSensor}
        self.script_duration = self.script.steps * self.timestep
        self._lines = {name: r.transmission for name, r in self.robots.items() if r.transmission}
        self._imperfect = [s for s in self.sensors.values() if s.imperfections]
        self._start = self.snapshot()

    @property
    def scene(self) -> Scene:
        return self.engine.model.scene

    def step(self, count: int = 1) -> None:
        """Advance by `count` time steps, each as `Engine.step` lists it."""
        if count < 0:
            raise SceneError(f"cannot take {count} steps")
        for _ in range(count):
            if self.engine.steps < self.script.steps:
                self.script.play(self.engine.steps, self.soft_bodies)
            for name in self._lines:
                self.robots[name].deliver()
            self.engine.step()
            for sensor in self._imperfect:
                sensor.update()

    @property
    def time(self) -> float:
        return self.engine.time

    @property
    def contacts(self) -> Contacts:
        return Contacts(self.engine.model, self.engine.state)

    @property
    def stats(self) -> Stats:
        spans = (end - start for start, end in itertools.pairwise(self.engine.clock))
        times = dict(zip(STAGES, spans, strict=True))
        engine = self.engine
        depth = penetration(engine.state)
        troubles = engine.out_of_time, engine.unconverged, engine.turn
        return Stats(*engine.report, depth, times, *troubles)

    def contact_wrench(self, name: str, against: str | None = None) -> Wrench:
        """What `against`, or else everything, exerted on `name` in the last step.

        A name is "robot/link", a whole robot, a body, a soft body or "ground". The wrench is in
        world axes, about the origin of `name`: a soft body's centre of mass, a robot's root link.
        """
        on = self.select(name)
        by = np.ones_like(on) if against is None else self.select(against)
        return contact_wrench(self.engine.model, self.engine.state, on, by, self.origin(name))

    def apply_wrench(
        self,
        name: str,
        force: ArrayLike = (0, 0, 0),
        torque: ArrayLike = (0, 0, 0),
        point: ArrayLike | None = None,
        duration: float | None = None,
    ) -> None:
        """Push a link, body or soft body, in world axes, for `duration` s or until the next call.

        The force acts at the centre of mass, or at a `point` in the link's or body's own axes.
        """
        apply_wrench(self.engine, self.part_name(name), (force, torque), point, duration)

    def add(self, objects: Mapping[str, Any]) -> None:
        """Add `bodies` and `soft_bodies`, given as a scene has them. All else goes on as it was."""
        self._change(replace(self._loaded, scene=self.scene).with_objects(objects))

    def add_body(self, name: str, **keys: Any) -> Body:
        self.add({"bodies": {name: keys}})
        return self.bodies[name]

    def add_soft_body(self, name: str, **keys: Any) -> SoftBody:
        self.add({"soft_bodies": {name: keys}})
        return self.soft_bodies[name]

    def remove(self, name: str) -> None:
        """Remove a body or soft body, and any loop that holds it."""
        self._change(replace(self._loaded, scene=self.scene).without(name))

    def snapshot(self) -> Snapshot:
        saved = self.engine.snapshot()
        for name, sensor in self.sensors.items():
            saved.memory.update(prefixed(f"sensors.{_quoted(name)}", sensor.remember()))
        for name, line in self._lines.items():
            saved.memory.update(prefixed(f"commands.{_quoted(name)}", line.remember()))
        return saved

    def restore(self, snapshot: Snapshot) -> None:
        self.engine.restore(snapshot)
        for name, sensor in self.sensors.items():
            if memory := under(f"sensors.{_quoted(name)}", snapshot.memory):
                sensor.recall(memory)
        for name, line in self._lines.items():
            if memory := under(f"commands.{_quoted(name)}", snapshot.memory):
                line.recall(memory, len(self.engine.state.commands))
        self._list_objects()

    def save_snapshot(self, path: str | os.PathLike[str]) -> None:
        """Write the present to a file, for `load_snapshot` in a simulation of the same scene."""
        write_snapshot(self.snapshot(), self.engine.first_model, user_path(path))

    def load_snapshot(self, path: str | os.PathLike[str]) -> None:
        """Restore what `save_snapshot` wrote. If that cannot be done, nothing changes."""
        saved = read_snapshot(user_path(path), self.engine.first_model, self._loaded)
        present = self.snapshot()
        try:
            with within(f"{path}: cannot be restored"):
                self.restore(saved)
        except SceneError:
            self.restore(present)
            raise

    def save_problem(self, path: str | os.PathLike[str]) -> None:
        """Write the last step that failed or did not converge, for `contactsim solve`."""
        if self.engine.trouble is None:
            raise SceneError("there is no step whose solve failed or did not converge")
        save_problem(self.engine.trouble, user_path(path), self.scene.solver.as_text)

    def reset(self) -> None:
        """Go back to time zero, with its commands and its objects."""
        self.restore(self._start)

    def _change(self, loaded: LoadedScene) -> None:
        self.engine.change_model(rebuild_model(self.engine.model, loaded, self.engine.state))
        self._list_objects()

    def _list_objects(self) -> None:
        engine, model = self.engine, self.engine.model
        self.bodies = Named(
            "body", {n: self.bodies.get(n) or Body(n, engine) for n in model.bodies}
        )
        self.soft_bodies = Named(
            "soft body",
            {n: self.soft_bodies.get(n) or SoftBody(n, engine) for n in model.soft_bodies},
        )
        self.select = functools.cache(model.select)
        """As `Model.select`, but kept."""

    def part_name(self, name: str) -> str:
        """A robot's name stands for its root link."""
        return f"{name}/{self.robots[name].root_link}" if name in self.robots else name

    def origin(self, name: str) -> Array:
        """Where a thing was when the last step's contacts were found."""
        if name in self.soft_bodies:
            body = self.soft_bodies[name]
            return body.position - self.timestep * body.velocity
        return origin_of(
            self.engine.model.parts[self.part_name(name)], self.engine.state.before.frames
        )


def _quoted(name: str) -> str:
    """As a part of an array's name, which is a file's in the archive."""
    return quote(name, safe="").replace(".", "%2E")
