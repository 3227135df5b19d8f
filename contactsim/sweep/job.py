"""One point's work, as a worker does it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from contactsim.errors import SceneError
from contactsim.scene.assets import share_folder
from contactsim.scene.load import LoadedScene
from contactsim.scene.schema import Scene
from contactsim.simulation import Simulation
from contactsim.support.logs import quietly
from contactsim.sweep.function import UserFunction, explain
from contactsim.sweep.grid import Point
from contactsim.sweep.keys import with_values

ATTEMPTS = 3  # at a point whose worker dies
Value = bool | int | float | str | None


@dataclass(frozen=True)
class Outcome:
    """What a job gave, or why it failed."""

    values: dict[str, Value] = field(default_factory=dict)
    error: str = ""


@dataclass(frozen=True)
class Job:
    """One point of a sweep, with all that a worker needs for it."""

    function: UserFunction
    scene: Scene
    folder: Path | None  # of the scene; None for the bundled ones, wherever they are installed
    changes: Point  # to the scene
    arguments: Point

    def load_scene(self) -> LoadedScene:
        """The scene, with this job's changes."""
        folder = self.folder or share_folder() / "config"
        return LoadedScene(with_values(self.scene, self.changes), folder, "scene")


def evaluate(job: Job) -> Outcome:
    """Run it. Any error becomes its outcome."""
    try:
        with quietly():  # the sweep has given the scene's warnings
            sim = Simulation(job.load_scene())
        result = job.function.load()(sim, **job.arguments)
        return Outcome(_values(result))
    except (Exception, SystemExit) as error:
        return Outcome(error=explain(error, job.function.path))


def lost(reason: str) -> Outcome:
    """The outcome of a job whose workers kept dying."""
    return Outcome(error=f"its worker died {ATTEMPTS} times: {reason}")


def _values(result: Any) -> dict[str, Value]:
    if result is None:
        raise SceneError("the function returned nothing")
    if hasattr(result, "_asdict"):
        result = result._asdict()
    named = result if isinstance(result, Mapping) else {"result": result}
    return {str(name): _value(name, value) for name, value in named.items()}


def _value(name: object, value: Any) -> Value:
    """Of a built-in type, since the parent may not know the user's subclass."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    for kind in (bool, int, float, str):
        if isinstance(value, kind):
            return kind(value)
    if value is not None:
        raise SceneError(f"{name!r} must be a number, boolean or text, not {type(value).__name__}")
    return None
