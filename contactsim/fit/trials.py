"""Runs the experiments on a scene with some values changed, each as a world of a batch."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from contactsim.batch import Batch
from contactsim.fit.experiments import Experiment
from contactsim.numerics.compiler import Array
from contactsim.runtime.catalogue import Catalogue, Channel
from contactsim.runtime.recording.calls import Call
from contactsim.runtime.signals import quantity_of, signals_of
from contactsim.scene.load import LoadedScene
from contactsim.simulation import Simulation
from contactsim.support.logs import quietly
from contactsim.sweep.keys import join_key, with_values

Simulated = dict[str, Array]
"""By signal, at the times of its measured samples."""
_ON_A_STEP = 1e-4  # of a step: a time that is so near to one's end is at it


class Trial:
    """It is built in one thread, and may be run in another."""

    def __init__(
        self, loaded: LoadedScene, values: Mapping[str, float], experiments: Sequence[Experiment]
    ) -> None:
        alike = defaultdict(list)
        for k, experiment in enumerate(experiments):
            alike[tuple(experiment.joints.items())].append(k)
        self._batches, self._worlds = [], dict[int, _World]()
        for joints, own in alike.items():
            starts = {join_key("robots", r, "joints", j, "position"): q for (r, j), q in joints}
            scene = with_values(loaded.scene, {**starts, **values})
            with quietly():  # the fit has given the scene's warnings
                batch = Batch(replace(loaded, scene=scene), len(own), threads=1)
            self._worlds |= {k: _World(batch.world(i), experiments[k]) for i, k in enumerate(own)}
            self._batches.append((batch, [self._worlds[k] for k in own]))

    def run(self) -> list[Simulated]:
        """For each experiment, in order."""
        for batch, worlds in self._batches:
            now, ends = 0, np.array([world.last for world in worlds])
            for step in sorted({step for world in worlds for step in world.events}):
                batch.step(step - now, ends >= step)
                for world in worlds:
                    world.attend(now := step)
        return [self._worlds[k].simulated() for k in range(len(self._worlds))]


class _World:
    """One experiment. A sample between two steps is interpolated."""

    def __init__(self, sim: Simulation, experiment: Experiment) -> None:
        self._sim, self._measured, self._catalogue = sim, experiment.measured, Catalogue(sim)
        self._signals = signals_of(self._catalogue)
        for sensor in sim.sensors.values():
            if sensor.imperfections:
                sensor.imperfections.quieten()
        for name, state in experiment.bodies.items():
            sim.bodies[name].place(**state)
        self._calls = defaultdict[int, list[Call]](list)
        for time, call in experiment.calls:
            self._calls[int(np.ceil(time / sim.timestep - _ON_A_STEP))].append(call)
        self._due = defaultdict[int, set[Channel]](set)
        times = defaultdict[Channel, list[Array]](list)
        for name, series in self._measured.items():
            times[self._signals[name][0]].append(series.times / sim.timestep)
        for channel, own in times.items():
            steps = np.concatenate(own)
            around = np.union1d(np.floor(steps + _ON_A_STEP), np.ceil(steps - _ON_A_STEP))
            for step in around.astype(int).tolist():
                self._due[step].add(channel)
        self._rows = defaultdict[Channel, dict[int, Array]](dict)
        self.last = max(self._due)
        self.events = {step for step in (*self._due, *self._calls) if step <= self.last}

    def attend(self, step: int) -> None:
        """Read what was measured at the end of a step, and then give the next one's commands."""
        if self._catalogue.model is not self._sim.engine.model:
            self._catalogue = Catalogue(self._sim)
        self._catalogue.refresh()
        for channel in self._due.get(step, ()):
            self._rows[channel][step] = self._catalogue.read(channel).copy()
        for call in self._calls.get(step, ()):
            call.make(self._sim)

    def simulated(self) -> Simulated:
        """Of the two quaternions of each orientation, it has that nearer to the measured one."""
        tables = {c: ([*rows], np.array([*rows.values()])) for c, rows in self._rows.items()}
        found = {}
        for name, series in self._measured.items():
            channel, k = self._signals[name]
            steps, rows = tables[channel]
            found[name] = np.interp(series.times / self._sim.timestep, steps, rows[:, k])
        for turn in (quantity_of(name) for name in self._measured if name.endswith(".w")):
            parts = [name for name in found if quantity_of(name) == turn]
            if len({len(found[name]) for name in parts}) == 1:
                dots = sum(found[name] * self._measured[name].values for name in parts)
                found |= {name: np.where(dots < 0, -1, 1) * found[name] for name in parts}
        return found
