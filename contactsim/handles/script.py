"""A scene's own commands: moves that follow one another, each along half a cosine."""

import bisect
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from contactsim.errors import Named, within
from contactsim.handles.robot import Robot
from contactsim.handles.soft_body import SoftBody
from contactsim.scene.schema import Scene

_FIELDS = ("position", "effort", "pressure")

Orders = dict[str, dict[str, dict[str, float]]]  # by robot or soft body, field, and joint or region


class Ramp(NamedTuple):
    """One value that a move takes from its start to its end."""

    field: str
    owner: str  # a robot or a soft body
    name: str  # its joint or region
    start: float
    end: float


class Script:
    """What it commands depends on the step alone, so a snapshot need keep nothing of it."""

    def __init__(
        self, scene: Scene, robots: Mapping[str, Robot], soft_bodies: Mapping[str, SoftBody]
    ) -> None:
        self._timestep = scene.timestep
        self._starts, self._moves = [0], list[list[Ramp]]()
        joints = {f"{n}/{j}": r.position[j] for n, r in robots.items() for j in r.driven_joints}
        regions = {f"{n}/{r}": p for n, b in soft_bodies.items() for r, p in b.pressure.items()}
        last = {
            "position": Named("driven joint", joints),
            "effort": Named("driven joint", dict.fromkeys(joints, 0.0)),
            "pressure": Named("region", regions),
        }
        for number, move in enumerate(scene.script):
            self._starts.append(self._starts[-1] + max(1, round(move.duration / scene.timestep)))
            self._moves.append([])
            for field in _FIELDS:
                for path, end in getattr(move, field).items():
                    with within(f"script.{number}.{field}"):
                        start, (owner, _, name) = last[field][path], path.partition("/")
                    self._moves[-1].append(Ramp(field, owner, name, start, end))
                    last[field][path] = end
            last["effort"] |= dict.fromkeys(move.position.keys() - move.effort.keys(), 0.0)
        self.steps = self._starts[-1]
        """How many it lasts."""

    def orders(self, step: int) -> Orders:
        """The commands for a step, counted from zero."""
        number = bisect.bisect(self._starts, step) - 1
        first, end = self._starts[number : number + 2]
        phase = math.pi * (step + 1 - first) / (end - first)
        rate = math.pi * math.sin(phase) / 2 / ((end - first) * self._timestep)
        orders: Orders = defaultdict(lambda: defaultdict(dict))
        for field, owner, name, start, target in self._moves[number]:
            orders[owner][field][name] = start + (target - start) * (1 - math.cos(phase)) / 2
            if field == "position":
                orders[owner]["velocity"][name] = (target - start) * rate
        return orders

    def play(
        self, step: int, robots: Mapping[str, Any], soft_bodies: Mapping[str, Any], **worlds: Any
    ) -> None:
        """Give them, in one world or in some `worlds`. A removed body's are left out."""
        for owner, fields in self.orders(step).items():
            if owner in robots:
                robots[owner].drive(**fields, **worlds)
            elif body := soft_bodies.get(owner):
                known = {k: v for k, v in fields["pressure"].items() if k in body.regions}
                body.command(known, **worlds)
