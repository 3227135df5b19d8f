"""The public object."""

import functools
import itertools
from dataclasses import dataclass
from typing import get_args

import numpy as np

from contactsim.engine import STAGES, Engine, Snapshot
from contactsim.errors import Named, SceneError, UnknownNameError, within
from contactsim.handles.body import Body
from contactsim.handles.pose import origin_of
from contactsim.handles.robot import Robot
from contactsim.handles.soft_body import SoftBody
from contactsim.model.build import build_model
from contactsim.numerics.compiler import Array
from contactsim.scene.load import Source, load_scene
from contactsim.scene.schema import Device
from contactsim.sensors.contacts import Contacts, Wrench, contact_wrench, penetration
from contactsim.sensors.force_torque import make_sensors


@dataclass(frozen=True)
class Stats:
    """How the last step went."""

    iterations: int
    residual: float  # m/s
    converged: bool  # if not, the step took the solver's best iterate
    penetration: float  # m, the deepest overlap at its start
    times: dict[str, float]  # s of wall time, by stage


class Simulation:
    """A scene in motion.

    `scene` is a scene file, a bare URDF or xacro, the name of a bundled scene, or a dictionary
    shaped like a scene file. `device` overrides the scene's. Mistakes raise `SceneError`.
    """

    def __init__(self, scene: Source, device: str | None = None) -> None:
        loaded = load_scene(scene)
        self.scene, self.timestep = loaded.scene, loaded.scene.timestep
        self.device = device or self.scene.solver.device
        _check_device(self.device)
        with within(loaded.label):
            model = build_model(loaded)
            self.sensors = make_sensors(model, lambda: self.engine.state)
        engine = self.engine = Engine(model, self.device)
        self.robots = Named("robot", {name: Robot(name, engine) for name in self.scene.robots})
        self.bodies = Named("body", {name: Body(name, engine) for name in model.bodies})
        self.soft_bodies = Named("soft body", {n: SoftBody(n, engine) for n in model.soft_bodies})
        self._select = functools.cache(model.select)
        self._start = self.snapshot()

    def step(self, count: int = 1) -> None:
        """Advance by `count` time steps, each as `Engine.step` lists it."""
        if count < 0:
            raise SceneError(f"cannot take {count} steps")
        for _ in range(count):
            self.engine.step()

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
        return Stats(*self.engine.report, penetration(self.engine.state), times)

    def contact_wrench(self, name: str, against: str | None = None) -> Wrench:
        """What `against`, or else everything, exerted on `name` in the last step.

        A name is "robot/link", a whole robot, a body, a soft body or "ground". The wrench is in
        world axes, about the origin of `name`: a soft body's centre of mass, a robot's root link.
        """
        on = self._select(name)
        by = np.ones_like(on) if against is None else self._select(against)
        return contact_wrench(self.engine.model, self.engine.state, on, by, self._origin(name))

    def snapshot(self) -> Snapshot:
        return self.engine.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        self.engine.restore(snapshot)

    def reset(self) -> None:
        """Go back to time zero, commands included."""
        self.restore(self._start)

    def _origin(self, name: str) -> Array:
        """Where a thing was when the last step's contacts were found."""
        if name in self.soft_bodies:
            body = self.soft_bodies[name]
            return body.position - self.timestep * body.velocity
        if name in self.robots:
            name = f"{name}/{self.robots[name].root_link}"
        return origin_of(self.engine.model.parts[name], self.engine.state.before.frames)


def _check_device(device: str) -> None:
    if device not in get_args(Device):
        raise UnknownNameError("device", device, get_args(Device))
    if device == "cuda":
        from contactsim.cuda.gpu import require_gpu

        require_gpu()
