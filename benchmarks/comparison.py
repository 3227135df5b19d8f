"""Runs a trial in each engine by turns, and prints time, ratio and accuracy together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.engine import Engine, Result, Scene, timestep
from benchmarks.ours import Ours
from benchmarks.tables import Row, digits, print_table, verdict


class Target(NamedTuple):
    words: str
    ratio: float  # the most that our time may be, over the other's
    less: str | None = None  # a figure that must also be smaller for us


class Peer(NamedTuple):
    name: str
    start: Callable[[Scene], Engine]
    target: Target | None = None
    repeats: int | None = None  # the most, for a slow one


class Trial(NamedTuple):
    title: str
    scene: Callable[[], Scene]
    run: Callable[[Scene, Engine], Result]
    peers: tuple[Peer, ...]
    repeats: int = 5
    real_time: bool = False  # whether that is a target


def compare(trial: Trial, repeats: int | None = None) -> None:
    scene, repeats = trial.scene(), repeats or trial.repeats
    entrants = Peer("contactsim", Ours), *trial.peers
    runs: list[list[Result]] = [[] for _ in entrants]
    Ours(scene).sim.step()  # so that no run is charged for loading the kernels
    for turn in range(repeats):
        for entrant, results in zip(entrants, runs, strict=True):
            if turn < (entrant.repeats or repeats):
                results.append(trial.run(scene, entrant.start(scene)))
    ours = median(runs[0])
    rows = [
        _row(entrant.name, str(len(results)), median(results), ours, entrant.target, i > 0)
        for i, (entrant, results) in enumerate(zip(entrants, runs, strict=True))
    ]
    if trial.real_time:
        clock = Result(dict.fromkeys(ours.times, timestep(scene)), {}, True)
        rows.append(_row("real time", "", clock, ours, Target("real time", 1), True))
    print_table(trial.title, rows)


def median(runs: list[Result]) -> Result:
    times = {name: np.median([run.times[name] for run in runs]) for name in runs[0].times}
    figures = {name: np.median([run.figures[name] for run in runs]) for name in runs[0].figures}
    return Result(times, figures, all(run.sound for run in runs))


def _row(
    name: str, runs: str, result: Result, ours: Result, target: Target | None, rival: bool
) -> Row:
    def judged(text: str, met: bool) -> str:
        """A failed run of ours meets nothing, and a failed one of theirs is no measure."""
        return f"{text}, {verdict(met and ours.sound)}" if result.sound else text

    row = [("Engine", name if result.sound else f"{name}, **failed**"), ("Runs", runs)]
    for phase, seconds in result.times.items():
        ratio = ours.times[phase] / seconds
        cell = judged(digits(ratio), ratio <= target.ratio) if target else digits(ratio)
        row += [(f"{phase}, µs", digits(1e6 * seconds)), ("Ratio", cell if rival else "")]
    row.append(("Target", f"≤ {digits(target.ratio)}: {target.words}" if target else ""))
    for figure, value in result.figures.items():
        cell, contested = digits(value), target and target.less == figure
        row.append((figure, judged(cell, ours.figures[figure] < value) if contested else cell))
    return row
