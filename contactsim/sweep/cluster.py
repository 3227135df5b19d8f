"""Runs jobs on a Ray cluster, as a task each."""

import contextlib
import importlib.util
from collections import Counter, deque
from collections.abc import Generator, Iterator, Mapping
from typing import Any

from contactsim.errors import SceneError
from contactsim.sweep.job import ATTEMPTS, Job, Outcome, evaluate, lost

_MOST_AT_ONCE = 1000


def require_ray() -> None:
    """Raise a `SceneError` unless Ray can be imported."""
    if importlib.util.find_spec("ray") is None:
        raise SceneError(
            "a sweep on a cluster needs Ray: install contactsim with its 'ray' extra "
            "(in its folder: pip install '.[ray]')"
        )


def run_on_ray(
    jobs: Mapping[str, Job], count: int | None, address: str
) -> Generator[tuple[str, Outcome], None, None]:
    """Each job's outcome as it comes, from a cluster."""
    import ray

    waiting, running, deaths = deque(jobs), dict[Any, str](), Counter[str]()
    with _connected(address):
        task = ray.remote(num_cpus=1, max_retries=0)(evaluate)
        try:
            while waiting or running:
                while waiting and len(running) < (count or _MOST_AT_ONCE):
                    name = waiting.popleft()
                    running[task.remote(jobs[name])] = name
                (done,), _ = ray.wait(list(running))
                name, outcome = running.pop(done), _fetch(done)
                if isinstance(outcome, Outcome):
                    yield name, outcome
                    continue
                deaths[name] += 1
                if deaths[name] < ATTEMPTS:
                    waiting.append(name)
                else:
                    yield name, lost(outcome)
        finally:
            for reference in running:
                ray.cancel(reference, force=True)


def _fetch(reference: Any) -> Outcome | str:
    """The outcome, or how its worker was lost."""
    import ray
    from ray import exceptions

    try:
        return ray.get(reference)
    except (
        exceptions.WorkerCrashedError,
        exceptions.NodeDiedError,
        exceptions.LocalRayletDiedError,
        exceptions.ObjectLostError,
        exceptions.OutOfMemoryError,
    ) as error:
        return type(error).__name__
    except exceptions.RayError as error:  # not the function's own, which `evaluate` catches
        cause = str(error).strip().rpartition("\n")[2]
        raise SceneError(
            f"the cluster cannot run the sweep; each node needs this contactsim: {cause}"
        ) from None


@contextlib.contextmanager
def _connected(address: str) -> Iterator[None]:
    """A connection that the caller made is used, and left open."""
    import ray

    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            try:
                ray.init(address)
            except (OSError, ValueError, RuntimeError, ImportError) as error:
                raise SceneError(f"cannot connect to Ray at {address}: {error}") from None
            stack.callback(ray.shutdown)
        yield
