"""Turns a grid into jobs, finding its mistakes before any work starts."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

from contactsim.errors import SceneError, SimulationError, within
from contactsim.scene.assets import share_folder
from contactsim.scene.load import LoadedScene
from contactsim.scene.schema import Scene
from contactsim.simulation import Simulation
from contactsim.sweep.function import UserFunction
from contactsim.sweep.grid import Point, all_points, describe
from contactsim.sweep.job import Job
from contactsim.sweep.keys import check_apart, split_key


class Plan:
    """Turns each point of a sweep into a job."""

    def __init__(
        self, loaded: LoadedScene, function: UserFunction, axes: Mapping[str, list[Any]]
    ) -> None:
        self._scene, self._function, self._axes = loaded.scene, function, axes
        self._folder = None if loaded.folder == share_folder() / "config" else loaded.folder
        self._in_scene = [key for key in axes if split_key(key)[0] in Scene.model_fields]
        self._passed = [key for key in axes if function.takes(key, key in self._in_scene)]
        self._check_keys()
        for changes in all_points({key: axes[key] for key in self._in_scene}):
            with within(describe(changes)):
                self.job(changes).load_scene()

    def job(self, point: Point) -> Job:
        """That of one point."""
        changes, arguments = _only(point, self._in_scene), _only(point, self._passed)
        return Job(self._function, self._scene, self._folder, changes, arguments)

    def rehearse(self, device: str | None) -> None:
        """Build the scene once with each value. That also compiles what the workers will run."""
        first = {key: self._axes[key][0] for key in self._in_scene}
        others = [first | {key: value} for key in first for value in self._axes[key][1:]]
        for changes in (first, *others):
            with within(describe(changes)) if changes else contextlib.nullcontext():
                _use_kernels(Simulation(self.job(changes).load_scene(), device))

    def _check_keys(self) -> None:
        for key in self._axes:
            if key == "error":
                raise SceneError("error is the name of the table's last column; rename it")
            if key not in (*self._in_scene, *self._passed):
                raise SceneError(
                    f"{key} is not an argument of {self._function.name}, nor in the scene, "
                    f"whose keys start with: {', '.join(Scene.model_fields)}"
                )
        check_apart(self._in_scene)
        self._function.check_call(self._passed)


def _only(point: Point, keys: Iterable[str]) -> Point:
    return {key: point[key] for key in keys if key in point}


def _use_kernels(sim: Simulation) -> None:
    with contextlib.suppress(SimulationError):  # that is for the point's row to say
        sim.step()
        for name in (*sim.robots, *sim.bodies, *sim.soft_bodies)[:1]:
            sim.contact_wrench(name)
        for body in sim.soft_bodies.values():
            _ = body.stress
