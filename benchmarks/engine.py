"""What a trial asks of each simulator, and what comes of a run."""

import time
from typing import Any, NamedTuple, Protocol

from contactsim.numerics.compiler import Array

Scene = dict[str, Any]  # as `Simulation` takes it

# The command before each step. For the robot "hand": height, speed and each finger's force.
# For the robot "arm": seven angles and each finger's force. Without a robot: nothing.
Steps = list[list[float]]


class Engine(Protocol):
    def follow(self, steps: Steps) -> None:
        """Gives each command from Python, and takes one step after it."""

    def position(self, body: str) -> Array: ...

    def offset(self) -> Array:
        """Of the held object, from between the fingers and in the hand's axes."""

    def penetration(self) -> float: ...


class Result(NamedTuple):
    times: dict[str, float]  # s of processor time a step, by phase
    figures: dict[str, float]  # by name and unit
    sound: bool  # false if the object was dropped, the stack fell or the pile leaked


def timestep(scene: Scene) -> float:
    return scene.get("timestep", 0.001)


def idle(scene: Scene, seconds: float) -> Steps:
    return [[]] * round(seconds / timestep(scene))


def timed(engine: Engine, steps: Steps) -> float:
    """Seconds of processor time a step."""
    start = time.process_time()
    engine.follow(steps)
    return (time.process_time() - start) / len(steps)
