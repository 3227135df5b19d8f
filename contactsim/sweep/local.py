"""Runs jobs in local processes. Each has one job at a time, so a death has one suspect."""

import contextlib
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Mapping
from multiprocessing.connection import Pipe, wait

from contactsim.errors import SimulationError
from contactsim.sweep.job import ATTEMPTS, Job, Outcome, lost

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_PATIENCE = 1.0  # s between looks for a dead worker whose own child keeps its pipe open


def run_locally(
    jobs: Mapping[str, Job], count: int | None
) -> Generator[tuple[str, Outcome], None, None]:
    """Each job's outcome as it comes, from so many worker processes."""
    waiting, busy = deque(jobs), dict[_Worker, str]()
    try:
        for _ in range(min(count or len(os.sched_getaffinity(0)), len(jobs))):
            busy[worker := _Worker()] = name = waiting.popleft()
            worker.give(jobs[name])
        while busy:
            wait([worker.connection for worker in busy], _PATIENCE)
            for worker in list(busy):
                if (outcome := worker.poll()) is None:
                    continue
                yield busy[worker], outcome
                if waiting:
                    busy[worker] = name = waiting.popleft()
                    worker.give(jobs[name])
                else:
                    worker.stop()
                    del busy[worker]
    finally:
        for worker in busy:
            worker.stop()


class _Worker:
    """A process, which is replaced when it dies."""

    def __init__(self) -> None:
        self._start()

    def give(self, job: Job) -> None:
        self._job, self._deaths, self._false_starts = job, 0, 0
        self._send()

    def poll(self) -> Outcome | None:
        ended = self._process.poll() is not None
        try:
            while self.connection.poll():
                if isinstance(message := self.connection.recv(), Outcome):
                    return message
                self._started = True
        except (EOFError, OSError):
            ended = True
        return self._recover() if ended else None

    def stop(self) -> None:
        """With any processes that the function started."""
        if not self.connection.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self.connection.close()

    def _start(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-Pu", "-m", "contactsim.sweep.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=_ONE_THREAD | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )

    def _send(self) -> None:
        if self.connection.closed:
            self._start()
        self._started = False
        with contextlib.suppress(OSError):  # `poll` finds it dead
            self.connection.send(self._job)

    def _recover(self) -> Outcome | None:
        """Only a death after the job started counts against the job."""
        self.stop()
        code = self._process.returncode
        reason = f"exit status {code}" if code >= 0 else f"signal {-code}"
        self._deaths += self._started
        self._false_starts += not self._started
        if self._false_starts == ATTEMPTS:
            raise SimulationError(f"workers die as they start, with {reason}")
        if self._deaths == ATTEMPTS:
            return lost(reason)
        self._send()
        return None
