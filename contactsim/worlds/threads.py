"""Runs worlds on the CPU's threads."""

from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from contactsim.numerics.calls import Stage, run, stage_of
from contactsim.numerics.compiler import Array, Call, Kernel
from contactsim.solvers.newton.cpu import CpuNewton
from contactsim.worlds.member import Blueprint, Member
from contactsim.worlds.stepping import STEP_WORLD, Routine

_SHARES = 4  # of the worlds for each thread, so that one with easy worlds takes more


def run_all(stages: Array, span: Array) -> None:
    """Those rows of `stages` that are in the range `span`."""
    for k in range(span[0], span[1]):
        run(Stage(stages[k, 0], stages[k, 1]))


RUN_ALL = Kernel(run_all, threaded=True)


class Threads:
    """A `Runner`."""

    def __init__(self, blueprint: Blueprint, count: int, threads: int) -> None:
        self.first = _ready(Member(blueprint, CpuNewton, benches=1))
        self._calls, self._pool = dict[int, Call](), ThreadPoolExecutor(threads)
        self._stages, self._due = np.zeros((2, count, 2), int)
        self._spans = np.zeros((1 if threads == 1 else min(_SHARES * threads, count), 2), int)
        self._shares = [RUN_ALL.bind(self._due, span) for span in self._spans]

    def share(self, arrays: list[Array]) -> None:
        """Threads see the host's memory as it is."""

    send = fetch = share

    def admit(self, index: int, member: Member) -> None:
        routine = Routine._make(map(stage_of, member.calls))
        call = self._calls[index] = STEP_WORLD.bind(routine, member.signs, member.progress)
        self._stages[index] = stage_of(call)

    def recall(self, index: int) -> None:
        """Likewise."""

    renew = recall

    def run(self, indices: Array) -> None:
        self._due[: len(indices)] = self._stages[indices]
        ends = np.arange(len(self._spans) + 1) * len(indices) // len(self._spans)
        self._spans[:, 0], self._spans[:, 1] = ends[:-1], ends[1:]
        if len(self._shares) == 1:
            self._shares[0]()
            return
        futures = [self._pool.submit(share) for share in self._shares]
        try:
            wait(futures)
        finally:  # even after Ctrl-C, no array may be let go while a thread works on it
            wait(futures)
        for future in futures:
            future.result()


def _ready(member: Member) -> Member:
    """With room for the first step, so that its copies need not each make it."""
    member.find_room()
    member.stages.assemble()
    member.stages.solver.solve()
    member.stages.solver.work.notes[:] = 0.0
    return member
