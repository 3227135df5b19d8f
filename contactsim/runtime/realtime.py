"""Keeps the operating system and Python from interrupting the loop."""

import contextlib
import gc
import logging
import os
from collections.abc import Iterator

_GARBAGE = 1_000_000  # objects: the loop makes no cycles, so only a leak elsewhere gets this far
_log = logging.getLogger(__name__)


def claim_processor(priority: int, cpu: int) -> None:
    """For this thread; the process's others leave its `cpu` to it.

    A priority of 0 and a `cpu` of -1 leave things as they are.
    """
    if cpu != -1:
        allowed = os.sched_getaffinity(0)
        for thread in os.listdir("/proc/self/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), allowed - {cpu} or allowed)
        os.sched_setaffinity(0, {cpu})
    if priority:
        try:
            os.sched_setscheduler(
                0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority)
            )
        except OSError as error:
            _log.warning("running without real-time priority (%s); see ulimit -r", error.strerror)


@contextlib.contextmanager
def without_garbage_collection() -> Iterator[None]:
    """What exists now is never looked at again, and what comes later only if there is very much."""
    thresholds = gc.get_threshold()
    gc.collect()
    gc.freeze()
    gc.set_threshold(_GARBAGE)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
