"""Bad input of every kind, and input past every limit: `make fuzz`.

    python -m benchmarks.fuzz [--cases N] [--first SEED] [TARGET ...]

A fault is printed with its target and seed, which give the same case again.
"""

import argparse
import faulthandler
import resource
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from contactsim import SceneError
from contactsim.ros.environment import stay_off_the_network
from contactsim.solvers.methods import METHODS
from reference import oversized
from reference.fuzzing import calls, files, messages
from reference.fuzzing.cases import run_case

TARGETS = {t.__name__: t for module in (files, calls, messages) for t in module.TARGETS}
_PATIENCE = 120  # s of the processor for a case, which may have to compile
_REFUSAL = 30.0, 2e9  # s of the processor, and bytes


class Hang(BaseException):
    pass


def _hang(*_) -> None:
    raise Hang


def fuzz(name: str, seeds: range) -> int:
    """Returns the count of faults. Each place that raises is printed once."""
    counts, seen, slowest = Counter(), set(), (0.0, 0)
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, _PATIENCE)
        faulthandler.dump_traceback_later(10 * _PATIENCE, exit=True, file=sys.__stderr__)
        start = time.process_time()
        try:
            counts[run_case(TARGETS[name], seed)] += 1
        except (Exception, Hang) as error:
            counts["fault"] += 1
            frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
            places = [f"{Path(f.filename).name}:{f.lineno}" for f in frames[-5:]]
            if (key := (type(error), *places[-2:])) not in seen:
                seen.add(key)
                print(f"  {name} {seed}: {error.__cause__ or error!r:.150} at", *places, flush=True)
        slowest = max(slowest, (time.process_time() - start, seed))
    signal.setitimer(signal.ITIMER_PROF, 0)
    faulthandler.cancel_dump_traceback_later()
    print(
        f"{name:16} {counts['result']:6} results {counts['refused']:6} refused "
        f"{counts['fault']:4} faults; slowest {slowest[0]:.1f} s, seed {slowest[1]}",
        flush=True,
    )
    return counts["fault"]


def refuse(name: str) -> bool:
    """Whether it is refused for the right reason, soon enough. It needs a process of its own."""
    load, reason = (oversized.QUICK | oversized.SLOW)[name]
    message = "accepted"
    with tempfile.TemporaryDirectory() as folder:
        try:
            load(Path(folder))
        except SceneError as error:
            message = str(error)
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds = sum(each.ru_utime + each.ru_stime for each in used)
    memory = 1024 * max(each.ru_maxrss for each in used)
    print(f"{name:16} {seconds:5.1f} s {memory / 1e9:5.2f} GB  {message.rpartition(': ')[2]}")
    return oversized.expected(reason) in message and seconds < _REFUSAL[0] and memory < _REFUSAL[1]


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("targets", nargs="*", default=[*TARGETS, "limits"])
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--refuse", help="one case of reference/oversized.py")
    given, faults = parser.parse_args(), 0
    if given.refuse:
        return not refuse(given.refuse)
    # These come first, since a child's peak memory starts from its parent's.
    for name in oversized.SLOW if "limits" in given.targets else ():
        faults += subprocess.call([sys.executable, "-m", "benchmarks.fuzz", "--refuse", name]) != 0
    stay_off_the_network()
    signal.signal(signal.SIGPROF, _hang)
    files.methods[:] = METHODS
    with messages.ros():
        for name in given.targets:
            if name != "limits":
                faults += fuzz(name, range(given.first, given.first + given.cases))
    return faults > 0


if __name__ == "__main__":
    sys.exit(main())
