"""A local worker's process. It answers each job twice: as it starts, and with the outcome."""

import os
import queue
import signal
import sys
import threading
from multiprocessing.connection import Connection

from contactsim.support.side_process import messages
from contactsim.sweep.job import Job, evaluate


def main() -> None:
    """Evaluate the jobs that the parent sends, until it is done or gone."""
    parent, jobs = Connection(int(sys.argv[1])), queue.Queue[Job]()
    threading.Thread(target=_listen, args=(parent, jobs), daemon=True).start()
    while True:
        job = jobs.get()
        parent.send("started")
        parent.send(evaluate(job))


def _listen(parent: Connection, jobs: queue.Queue[Job]) -> None:
    """When the parent goes, so does this process, even in the middle of a job."""
    try:
        for job in messages(parent):
            jobs.put(job)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
