"""A fit from start to end."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from contactsim.errors import SceneError, SimulationError
from contactsim.fit.estimate import Estimate, estimate
from contactsim.fit.experiments import Data, Experiment, Reader
from contactsim.fit.trials import Trial
from contactsim.fit.unknowns import Range, Unknown, unknown_in
from contactsim.numerics.compiler import Array
from contactsim.runtime.signals import quantity_of
from contactsim.scene.load import LoadedScene, Source, load_scene
from contactsim.scene.save import save_scene
from contactsim.simulation import Simulation
from contactsim.support.files import user_path
from contactsim.sweep.keys import with_values

_STILL = 1e-7  # in SI units: a quantity that varies less says nothing
_POOR = 0.3  # of a quantity's variation: a larger misfit, unless it is noise, is remarked on


class Match(NamedTuple):
    """One signal of one experiment, (samples,) each, in SI units."""

    times: Array
    measured: Array
    simulated: Array


@dataclass(frozen=True)
class Fit:
    """What `fit` found."""

    values: dict[str, float]
    """By key."""
    uncertainty: dict[str, float]
    """One standard deviation of each, if the scene is otherwise right. It may be infinite."""
    doubts: list[str]
    """What the data cannot tell, and what does not match, in words."""
    matches: list[dict[str, Match]]
    """For each experiment, by signal."""
    scene: LoadedScene
    """With those values, for a `Simulation`."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write that scene as a file."""
        save_scene(self.scene, user_path(path))


def fit(
    scene: Source,
    data: Data | Sequence[Data],
    vary: Mapping[str, Range] | Iterable[str],
    *,
    names: Mapping[str, str] | None = None,
    only: Sequence[str] = (),
    progress: Callable[[int], object] = lambda trials: None,
) -> Fit:
    """Find the values of the keys in `vary` that make a scene match one experiment, or several.

    A key is a dotted path in the scene, with its range or `None`. `names` gives the scene's name
    for a column or a topic. With `only`, a signal counts if it has one of those texts in its name.
    """
    loaded, vary = load_scene(scene), [vary] if isinstance(vary, str) else vary
    ranges = vary if isinstance(vary, Mapping) else dict.fromkeys(vary)
    unknowns = [unknown_in(loaded.scene, key, bounds) for key, bounds in ranges.items()]
    sources = [data] if isinstance(data, str | os.PathLike | Mapping) else data
    if not (unknowns and sources):
        raise SceneError("a fit needs data, and a key to vary")
    experiments = list(map(Reader(Simulation(loaded), names or {}).read, sources))
    experiments = [
        _with_only(each, lambda name: any(t in name for t in only or [""])) for each in experiments
    ]
    problem = _Problem(loaded, unknowns, experiments, progress)
    start = np.array([unknown.start for unknown in unknowns])
    try:
        found = estimate(problem.misfits, start, problem.quantity, problem.variation)
    except SimulationError as error:  # no trial ran
        raise problem.refusal or error from None
    values, matches = problem.values(found.point), problem.matches(found.point)
    spreads = zip(unknowns, found.point, found.deviation, strict=True)
    return Fit(
        values,
        {unknown.key: float(deviation * unknown.slope(x)) for unknown, x, deviation in spreads},
        [*_open_questions(unknowns, found), *problem.mismatches(found.point)],
        matches,
        replace(loaded, scene=with_values(loaded.scene, values)),
    )


def _with_only(experiment: Experiment, wanted: Callable[[str], bool]) -> Experiment:
    kept = {name: series for name, series in experiment.measured.items() if wanted(name)}
    if not kept:
        raise SceneError("there is no measured signal that varies, among those to be fitted")
    return replace(experiment, measured=kept)


class _Problem:
    """All the samples in one row. A vector's components share a scale."""

    def __init__(
        self,
        loaded: LoadedScene,
        unknowns: list[Unknown],
        experiments: list[Experiment],
        progress: Callable[[int], object],
    ) -> None:
        self._loaded, self._unknowns, self._progress = loaded, unknowns, progress
        squares: dict[str, list[Array]] = {}
        for name, series in (item for each in experiments for item in each.measured.items()):
            offsets = series.values - series.values.mean()
            squares.setdefault(quantity_of(name), []).append(offsets**2)
        spread = {name: np.sqrt(np.concatenate(own).mean()) for name, own in squares.items()}
        self._names = [name for name in spread if spread[name] > _STILL]
        self.variation = np.array([spread[name] for name in self._names])
        self._experiments = [
            _with_only(each, lambda name: quantity_of(name) in self._names) for each in experiments
        ]
        self._order = [
            (k, name, series)
            for k, experiment in enumerate(self._experiments)
            for name, series in experiment.measured.items()
        ]
        self.quantity = np.concatenate(
            [np.full(len(s.times), self._names.index(quantity_of(n))) for _, n, s in self._order]
        )
        self._known: dict[bytes, Array] = {}
        self._trials = 0
        self.refusal: SceneError | None = None

    def values(self, point: Array) -> dict[str, float]:
        return {each.key: each.value(x) for each, x in zip(self._unknowns, point, strict=True)}

    def misfits(self, points: Sequence[Array]) -> list[Array]:
        """A trial runs on each processor. Only the latest results are kept."""
        workers = len(os.sched_getaffinity(0))
        wanted = [point for point in points if point.tobytes() not in self._known]
        with ThreadPoolExecutor(workers) as pool:
            for first in range(0, len(wanted), workers):
                some = wanted[first : first + workers]
                trials = list(map(self._trial, some))
                for point, misfit in zip(some, pool.map(self._misfit, trials), strict=True):
                    self._known[point.tobytes()], self._trials = misfit, self._trials + 1
                    self._progress(self._trials)
        found = [self._known[point.tobytes()] for point in points]
        self._known = dict([*self._known.items()][-4 * len(self._unknowns) - 4 :])
        return found

    def _trial(self, point: Array) -> Trial | None:
        """Values that are each in range may not go together, as shares that add up to over 1."""
        try:
            return Trial(self._loaded, self.values(point), self._experiments)
        except SceneError as error:
            self.refusal = error
            return None

    def _misfit(self, trial: Trial | None) -> Array:
        with contextlib.suppress(SimulationError):
            if trial:
                found = trial.run()
                return np.concatenate([found[k][name] - own.values for k, name, own in self._order])
        return np.full(len(self.quantity), np.nan)

    def matches(self, point: Array) -> list[dict[str, Match]]:
        ends = np.cumsum([len(series.times) for *_, series in self._order])
        misfits = np.split(self.misfits([point])[0], ends[:-1])
        found: list[dict[str, Match]] = [{} for _ in self._experiments]
        for (k, name, series), misfit in zip(self._order, misfits, strict=True):
            found[k][name] = Match(*series, series.values + misfit)
        return found

    def mismatches(self, point: Array) -> Iterator[str]:
        """Noise is independent from one sample to the next, so its products average to nothing."""
        (misfit,) = self.misfits([point])
        for k, name in enumerate(self._names):
            own = misfit[self.quantity == k] / self.variation[k]
            if (share := np.sqrt(max(own[1:] @ own[:-1], 0) / len(own))) > _POOR:
                yield f"{name} still differs from the data by {share:.0%} of its variation."


def _open_questions(unknowns: list[Unknown], found: Estimate) -> Iterator[str]:
    said = set()
    for k, unknown in enumerate(unknowns):
        if alike := found.aliases[k]:
            if (keys := " and ".join(unknowns[i].key for i in sorted([k, *alike]))) not in said:
                yield f"The data cannot tell {keys} apart. Fix one, or add another experiment."
            said.add(keys)
        elif np.isfinite(found.deviation[k]) and not 0.005 < found.point[k] < 0.995:
            yield f"{unknown.key} is at an end of its range, {unknown.low:g} to {unknown.high:g}."
        elif found.deviation[k] > 0.25:
            yield f"The data say little or nothing of {unknown.key}."
