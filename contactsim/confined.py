"""Runs another library's parser in a fork, where it cannot hang, crash or swell this process.

A damaged file can make one loop for ever at its end, or ask for any amount of memory.
"""

import contextlib
import faulthandler
import gc
import math
import os
import resource
import signal
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NoReturn, TypeVar

from contactsim import limits
from contactsim.errors import SceneError

Result = TypeVar("Result")
_GLANCE = 0.01  # s between looks at its memory
_PATIENCE = 6  # seconds on the clock for each of the processor's, for one that is left waiting


def confined(read: Callable[[], Result], size: int, failure: str) -> Result:
    """What `read` returns for a file of `size` bytes. Its stray errors are told after `failure`."""
    seconds = limits.PARSER_SECONDS.most + size // limits.MB
    ours, theirs = Pipe(duplex=False)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()  # it takes none of the locks that this process's other threads may hold
    if child == 0:
        _answer(read, seconds, failure, theirs)
    try:
        theirs.close()
        most = _memory_of(os.getpid()) + limits.PARSER_BYTES.most
        while not ours.poll(_GLANCE):
            if _memory_of(child) > most:
                raise SceneError(f"{failure}: {limits.PARSER_BYTES.exceeded}")
        answer = ours.recv()
    except (EOFError, OSError):
        answer = None
    finally:
        ours.close()
        ending = _end(child)
    if answer is None:
        slow = ending in (signal.SIGXCPU, signal.SIGALRM)
        reason = limits.PARSER_SECONDS.exceeded if slow else "it is damaged"
        raise SceneError(f"{failure}: {reason}")
    if isinstance(answer, SceneError):
        raise answer
    return answer[0]


def _answer(read: Callable[[], object], seconds: int, failure: str, pipe: Connection) -> NoReturn:
    try:
        gc.freeze()  # the parent's garbage is for the parent to finalise
        faulthandler.disable()
        _expire_after(seconds)
        try:
            pipe.send((read(),))
        except SceneError as error:
            pipe.send(error)
        except Exception as error:  # each parser has errors of its own
            reason = " ".join(str(error).split())[:300] or type(error).__name__
            pipe.send(SceneError(f"{failure}: {reason}"))
    finally:
        os._exit(0)


def _expire_after(seconds: int) -> None:
    """By signals, which end it even inside compiled code, and even if its parent is gone."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (signal.SIGXCPU, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.alarm(math.ceil(_PATIENCE * seconds))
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
