"""Copies of one world. Each array that users see is a row of one for all of them."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from contactsim.numerics.compiler import Array
from contactsim.numerics.packing import arrays_of
from contactsim.worlds.member import Blueprint, Member
from contactsim.worlds.threads import Threads


class Runner(Protocol):
    """Where worlds are stepped. It may have copies of their arrays."""

    first: Member  # which is never stepped

    def share(self, arrays: list[Array]) -> None:
        """Take, once, the arrays that are no one world's own."""

    def send(self, arrays: list[Array]) -> None:
        """Take some of those anew."""

    def fetch(self, arrays: list[Array]) -> None:
        """Bring some of those up to date."""

    def admit(self, index: int, member: Member) -> None:
        """Take a world's own arrays, and its stages."""

    def renew(self, index: int) -> None:
        """Take its own arrays anew."""

    def recall(self, index: int) -> None:
        """Bring its own arrays up to date."""

    def run(self, indices: Array) -> None:
        """`world_steps`, in each."""


class Worlds:
    """Each has room of its own, so that not even rounding depends on the others."""

    def __init__(self, blueprint: Blueprint, count: int, device: str, threads: int = 1) -> None:
        if device == "cuda":
            from contactsim.worlds.gpu import Gpu

            self._runner: Runner = Gpu(blueprint, count)
        else:
            self._runner = Threads(blueprint, count, threads)
        self.count, self.tolerance, first = count, blueprint.settings.tolerance, self._runner.first
        self._firsts = first.parameters._asdict() | first.exposed._asdict()
        self._stacks = {name: np.repeat(row[None], count, 0) for name, row in self._firsts.items()}
        self._stale, self._members = set[str](), dict[int, Member]()
        common = set(map(id, [*first.constants, *self._firsts.values()]))
        arrays = {id(a): a for call in first.calls for a in arrays_of(call.arguments)}
        self._starts = [array for key, array in arrays.items() if key not in common]
        self._own = dict[int, list[Array]]()  # the copies of those, until a world makes room
        self._runner.share([*first.constants, *self._stacks.values()])
        self.reset(np.arange(count))

    def read(self, name: str) -> Array:
        """A field of `Parameters` or `Exposed`, with a first axis over the worlds. Not a copy."""
        if name in self._stale:
            self._runner.fetch([self._stacks[name]])
            self._stale.remove(name)
        return self._stacks[name]

    @contextlib.contextmanager
    def editing(self, name: str) -> Iterator[Array]:
        yield self.read(name)
        self._runner.send([self._stacks[name]])

    def step(self, count: int, indices: Array) -> Array:
        """Returns those that stopped short, at a step with no finite solution."""
        with self.editing("progress") as progress:
            progress["until"][indices] = progress["steps"][indices] + count
        failed = []
        while len(indices):
            self._stale.update(self._stacks)
            self._runner.run(indices)
            progress = self.read("progress")[indices, 0]
            behind = indices[progress["steps"] < progress["until"]]
            going = np.array([self._make_room(index) for index in behind], bool)
            failed += behind[~going].tolist()
            indices = behind[going]
        return np.array(sorted(failed), int)

    def locate(self, indices: Array) -> None:
        """Due after a change of their states, or of their links."""
        with self.editing("progress") as progress:
            progress["located"][indices] = False
        self.step(0, indices)

    def reset(self, indices: Array) -> None:
        first = self._runner.first
        for name, start in first.exposed._asdict().items():
            with self.editing(name) as stack:
                stack[indices] = start
        for index in indices.tolist():
            if index in self._own:
                for array, start in zip(self._own[index], self._starts, strict=True):
                    array[...] = start
                self._runner.renew(index)
            else:
                self._copy_first(index)
        self.locate(indices)

    def _copy_first(self, index: int) -> None:
        copies: dict[int, Any] = {id(array): array for array in self._runner.first.constants}
        copies |= {id(self._firsts[name]): stack[index] for name, stack in self._stacks.items()}
        self._members[index] = copy.deepcopy(self._runner.first, copies)
        self._own[index] = [copies[id(array)] for array in self._starts]
        self._runner.admit(index, self._members[index])

    def _make_room(self, index: int) -> bool:
        self._own.pop(index, None)
        self._runner.recall(index)
        made = self._members[index].make_room()
        self._runner.admit(index, self._members[index])
        return made
