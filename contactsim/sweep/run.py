"""A sweep from start to end: check, resume, run and write."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from contactsim.errors import SceneError
from contactsim.scene.load import Source, load_scene
from contactsim.sweep.cluster import require_ray, run_on_ray
from contactsim.sweep.digests import Digests
from contactsim.sweep.function import FunctionSource, read_function, refuse_nested_sweep
from contactsim.sweep.grid import all_points, plain_axes
from contactsim.sweep.job import Outcome
from contactsim.sweep.journal import Journal
from contactsim.sweep.local import run_locally
from contactsim.sweep.output import open_journal, write_table
from contactsim.sweep.plan import Plan
from contactsim.sweep.table import Results, Row

_log = logging.getLogger(__name__)


def sweep(
    scene: Source,
    function: FunctionSource,
    vary: Mapping[str, Iterable[Any]],
    *,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Results:
    """Call `function(simulation, **arguments)` for each combination of the values in `vary`.

    A key is a dotted path in the scene, or an argument's name. With `output`, a CSV file, finished
    points are kept in a journal beside it, and not run again. `ray` is a cluster's address.
    """
    refuse_nested_sweep()
    _check_workers(workers, ray)
    axes, user_function = plain_axes(vary), read_function(function)
    plan, points = Plan(load_scene(scene), user_function, axes), all_points(axes)
    plan.rehearse("cpu" if ray else None)
    digests = Digests(user_function)
    names = [digests.of(plan.job(point)) for point in points]
    distinct = dict(zip(names, points, strict=True))
    with open_journal(Path(output)) if output else contextlib.nullcontext() as journal:
        outcomes = _resume(journal, distinct) if journal else {}
        jobs = {name: plan.job(point) for name, point in distinct.items() if name not in outcomes}
        progress(len(outcomes), len(distinct))
        runs = run_on_ray(jobs, workers, ray) if ray and jobs else run_locally(jobs, workers)
        with contextlib.closing(runs):
            for name, outcome in runs:
                outcomes[name] = outcome
                if journal and not outcome.error:
                    journal.add_point(name, distinct[name], outcome.values)
                progress(len(outcomes), len(distinct))
        results = Results(
            [
                Row(point, outcomes[name].values, outcomes[name].error, name not in jobs)
                for name, point in zip(names, points, strict=True)
            ]
        )
        if output and journal:
            write_table(Path(output), journal, results)
    return results


def _check_workers(workers: int | None, ray: str | None) -> None:
    if workers is not None and workers < 1:
        raise SceneError(f"a sweep needs at least 1 worker, not {workers}")
    if ray:
        require_ray()


def _resume(journal: Journal, names: Iterable[str]) -> dict[str, Outcome]:
    found = {name: Outcome(journal.finished[name]) for name in names if name in journal.finished}
    if others := len(journal.finished) - len(found):
        _log.warning("Not used: %d earlier results, of another scene, function or grid.", others)
    return found
