"""Runs another library's parser apart, where it cannot hang, crash or swell this process.

A damaged file can make one loop for ever at its end, or ask for any amount of memory. A helper
process imports the libraries once, and forks for each file. It has one thread, so that is safe.
"""

import contextlib
import faulthandler
import functools
import importlib
import math
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

from contactsim.errors import SceneError
from contactsim.support import limits
from contactsim.support.side_process import messages, start_module

Result = TypeVar("Result")
_GLANCE = 0.01  # s between looks at its memory
_PATIENCE = 6  # seconds on the clock for each of the processor's, for one that is left waiting
_lock = threading.Lock()


class _Budget(NamedTuple):
    seconds: int  # of the processor
    waiting: int  # s on the clock
    memory: limits.Limit


def confined(read: Callable[[], Result], size: int, failure: str, library: str = "os") -> Result:
    """What `read` returns for a file of `size` bytes. Its stray errors are told after `failure`.

    `read` must be something that can be pickled. `library` names a module that it imports late.
    """
    seconds = limits.PARSER_SECONDS.most + size // limits.MB
    budget = seconds, math.ceil(_PATIENCE * seconds), limits.PARSER_BYTES
    with _lock:
        process, connection = _helper(os.getpid(), *sys.path)
        try:
            connection.send((read, library, budget, failure, os.getcwd(), dict(os.environ)))
            answer = connection.recv()
        except BaseException as error:  # its answer must not be taken for that of the next file
            _helper.cache_clear()
            process.kill()
            process.wait()
            if isinstance(error, EOFError | ConnectionError):
                raise SceneError(f"{failure}: the process that reads it has stopped") from None
            raise
    if isinstance(answer, SceneError):
        raise answer
    return answer[0]


@functools.lru_cache(1)
def _helper(owner: int, *path: str) -> tuple[Any, Connection]:
    """One for each process. It ends when its connection is closed."""
    return start_module(__name__, PYTHONPATH=os.pathsep.join(path), OMP_NUM_THREADS="1")


def _serve(connection: Connection) -> None:
    for read, library, budget, failure, folder, variables in messages(connection):
        importlib.import_module(library)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        with contextlib.suppress(ConnectionError):
            connection.send(_in_a_fork(read, _Budget(*budget), failure))


def _in_a_fork(read: Callable[[], object], budget: _Budget, failure: str) -> object:
    """A `SceneError`, or the result in a tuple."""
    ours, theirs = Pipe(duplex=False)
    if (child := os.fork()) == 0:
        _answer(read, budget, failure, theirs)
    try:
        theirs.close()
        most = _memory_of(os.getpid()) + budget.memory.most
        while not ours.poll(_GLANCE):
            if _memory_of(child) > most:
                return SceneError(f"{failure}: {budget.memory.exceeded}")
        with contextlib.suppress(EOFError, OSError):
            return ours.recv()
    finally:
        ours.close()
        ending = _end(child)
    slow = ending in (signal.SIGXCPU, signal.SIGALRM)
    return SceneError(f"{failure}: {limits.PARSER_SECONDS.exceeded if slow else 'it is damaged'}")


def _answer(
    read: Callable[[], object], budget: _Budget, failure: str, pipe: Connection
) -> NoReturn:
    try:
        faulthandler.disable()
        _expire_after(budget.seconds, budget.waiting)
        try:
            pipe.send((read(),))
        except SceneError as error:
            pipe.send(error)
        except Exception as error:  # each parser has errors of its own
            reason = " ".join(str(error).split())[:300] or type(error).__name__
            pipe.send(SceneError(f"{failure}: {reason}"))
    finally:
        os._exit(0)


def _expire_after(seconds: int, waiting: int) -> None:
    """By signals, which end it even inside compiled code, and even if its parent is gone."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (signal.SIGXCPU, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.alarm(waiting)
    with contextlib.suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))


def _memory_of(process: int) -> int:
    """Bytes that are resident, less those of mapped files."""
    _, resident, mapped, *_ = map(int, Path(f"/proc/{process}/statm").read_text().split())
    return (resident - mapped) * resource.getpagesize()


def _end(child: int) -> int:
    """The signal that it died of."""
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.kill(child, signal.SIGKILL)
        return os.WTERMSIG(os.waitpid(child, 0)[1])
    return 0


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
