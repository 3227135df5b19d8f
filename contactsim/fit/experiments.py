"""One measured run: how it started, what was commanded, and what came of it."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from contactsim.channels.names import robot_namespace
from contactsim.errors import SceneError, within
from contactsim.fit.names import Names
from contactsim.numerics.compiler import Array
from contactsim.runtime.catalogue import Catalogue
from contactsim.runtime.recording.calls import Call, read_calls
from contactsim.runtime.recording.scene_copy import SCENE
from contactsim.runtime.recording.series import read_bag
from contactsim.runtime.signals import Columns, Series, signals_of
from contactsim.sensors.message import JOINTS
from contactsim.simulation import Simulation
from contactsim.support import limits
from contactsim.support.files import user_path
from contactsim.support.tables import Table

Data = str | os.PathLike[str] | Mapping[str, ArrayLike]
"""A rosbag2, a CSV file, or columns by name, of which one is "time"."""
_STATE = {"position": "xyz", "orientation": "xyzw", "velocity": "xyz", "angular_velocity": "xyz"}
_log = logging.getLogger(__name__)


@dataclass
class Experiment:
    """Its times are in s from its start."""

    measured: Columns
    calls: list[tuple[float, Call]] = field(default_factory=list)
    joints: dict[tuple[str, str], float] = field(default_factory=dict)  # where each starts
    bodies: dict[str, dict[str, Array]] = field(default_factory=dict)  # likewise, for `place`


class Reader:
    """Reads experiments on one scene."""

    def __init__(self, sim: Simulation, renames: Mapping[str, str]) -> None:
        self._sim, self._signals = sim, signals_of(Catalogue(sim))
        self._joints = {
            f"{robot_namespace(sim.scene, name)}/{joint}".lstrip("/"): (name, joint)
            for name, robot in sim.robots.items()
            for joint in robot.driven_joints
        }
        commands = [f"{joint}.command.{key}" for joint in self._joints for key in JOINTS.fields]
        states = [f"{b}.{key}.{k}" for b in sim.bodies for key in _STATE for k in _STATE[key]]
        self._known, self._renames = dict.fromkeys([*self._signals, *commands, *states]), renames

    def read(self, data: Data) -> Experiment:
        """One of our own recordings brings its commands. Other data imply theirs."""
        if isinstance(data, Mapping):
            return self._implied(self._named(data, None))
        with within(path := user_path(data)):
            if os.path.isfile(path / SCENE):
                return self._recorded(path)
            if os.path.isdir(path) or path.suffix in (".mcap", ".db3"):
                return self._implied(self._named(read_bag(path), None))
            table = Table(path)
            return self._implied(self._named(dict.fromkeys(table.titles), table))

    def _named(self, given: Mapping[str, Any], table: Table | None) -> Columns:
        """By the scene's names, in the order of time, and without gaps."""
        names = Names(self._known, self._renames, given)
        found = {title: match for title in given if (match := names.find(title))}
        names.check_used()
        if len({name for name, _ in found.values()}) < len(found):
            raise SceneError("two of its columns or topics stand for one signal")
        own = {n: (table.column(k) if table else given[k], sign) for k, (n, sign) in found.items()}
        times, columns = own.pop("time", [None])[0], {}
        for name, (values, sign) in own.items():
            if not isinstance(values, Series):
                if times is None or np.shape(times) != np.shape(values):
                    raise SceneError('it needs a time for each row; name one by --map "TITLE=time"')
                values = Series(np.asarray(times, float), np.asarray(values, float))
            kept = np.flatnonzero(np.isfinite(values).all(axis=0))
            if table and (np.diff(values.times[kept]) < 0).any():
                raise SceneError("its time goes backward; give each run a file of its own")
            if len(kept := kept[np.unique(values.times[kept], return_index=True)[1]]):
                columns[name] = Series(values.times[kept], sign * values.values[kept])
        if not columns.keys() & self._signals.keys():
            raise SceneError(
                f"none of its signals ({_some(given)}) is one of the scene's "
                f'({_some(self._signals)}); match them with --map "ITS NAME=THE SCENE\'S"'
            )
        if unused := [title for title in given if title not in found]:
            _log.warning("Not used, since the scene has no such signal: %s", _some(unused))
        return columns

    def _recorded(self, path: Path) -> Experiment:
        recorded, columns = read_calls(path), self._named(read_bag(path), None)
        if recorded.start or any(call.is_reset for _, call in recorded.calls):
            raise SceneError("a recording to fit must start at time zero, and have no reset")
        return Experiment(columns, [(1e-9 * time, call) for time, call in recorded.calls])

    def _zero(self, columns: Columns) -> float:
        """s: the data's time at the scene's start. It is their first, unless they share its clock.

        They do if they begin within its script, or one sample in and with no state to start from.
        """
        first, *second = min((series.times[:2] for series in columns.values()), key=min)
        placed = any(f"{joint}.position" in columns for joint in self._joints)
        placed |= any(_start(body, columns) for body in self._sim.bodies)
        lead = 0.0 if placed else 1.5 * (min(second, default=first) - first)
        return 0.0 if 0 <= first < max(self._sim.script_duration, lead) else first

    def _implied(self, columns: Columns) -> Experiment:
        """A joint that nothing commands follows its measured position."""
        sim, zero = self._sim, self._zero(columns)
        columns = {name: Series(times - zero, values) for name, (times, values) in columns.items()}
        limits.FIT_STEPS.check(max(own.times[-1] for own in columns.values()) / sim.timestep)
        made = Experiment({k: series for k, series in columns.items() if k in self._signals})
        scripted = {key for move in sim.scene.script for key in (*move.position, *move.effort)}
        for name, (robot, joint) in self._joints.items():
            given = {k: own for k in JOINTS.fields if (own := columns.get(f"{name}.command.{k}"))}
            if f"{robot}/{joint}" in scripted:
                continue
            if path := columns.get(f"{name}.position"):
                lower, upper, *_ = sim.robots[robot].limits[joint]
                made.joints[robot, joint] = float(np.clip(path.values[0], lower, upper))
                if not given:
                    given = _following(path, sim.timestep)
                    for key in ("position", "velocity"):
                        made.measured.pop(f"{name}.{key}", None)
            made.calls += _commands(robot, joint, given)
        made.calls.sort(key=lambda item: item[0])
        made.bodies = {k: _start(k, columns) for k, body in sim.bodies.items() if not body.fixed}
        return made


def _following(path: Series, timestep: float) -> Columns:
    """Each step's command is where the path is at its end, and how fast it gets there."""
    times = timestep * np.arange(path.times[-1] / timestep + 2)
    places = np.interp(times, *path)
    speeds = np.diff(places) / timestep
    return {"position": Series(times[:-1], places[1:]), "velocity": Series(times[:-1], speeds)}


def _commands(robot: str, joint: str, given: Columns) -> list[tuple[float, Call]]:
    fields: dict[float, dict[str, Any]] = {}
    for key, series in given.items():
        for time, value in np.transpose(series).tolist():
            fields.setdefault(time, {})[key] = {joint: value}
    call = Call(section="robots", name=robot, method="command")
    return [(time, call.model_copy(update={"named": named})) for time, named in fields.items()]


def _start(body: str, columns: Columns) -> dict[str, Array]:
    """What is measured whole of its first state."""
    vectors = {key: [columns.get(f"{body}.{key}.{k}") for k in _STATE[key]] for key in _STATE}
    return {
        key.replace("orientation", "quaternion"): np.array([own.values[0] for own in parts if own])
        for key, parts in vectors.items()
        if all(parts)
    }


def _some(names: Any) -> str:
    return ", ".join(list(names)[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
