"""Runs worlds on a GPU, where they stay between steps."""

import numpy as np

from contactsim.cuda.launch import Launcher
from contactsim.cuda.memory import Mirror
from contactsim.numerics.compiler import Array
from contactsim.numerics.packing import arrays_of, pack
from contactsim.worlds.lane_member import arguments_at, make_member
from contactsim.worlds.member import Blueprint, Member
from contactsim.worlds.stepping import world_steps


class Gpu:
    """A `Runner`."""

    def __init__(self, blueprint: Blueprint, count: int) -> None:
        self.first = make_member(blueprint, count)
        self._mirrors, self._addresses = dict[int, tuple[Mirror, ...]](), np.zeros(count, int)
        sample = arguments_at([0] * len(self.first.calls), self.first)
        self._launcher = Launcher(world_steps, sample, len(blueprint.start.velocity), count)

    def share(self, arrays: list[Array]) -> None:
        self._shared = Mirror(arrays)

    def send(self, arrays: list[Array]) -> None:
        self._shared.upload(arrays)

    def fetch(self, arrays: list[Array]) -> None:
        self._shared.download(arrays)

    def admit(self, index: int, member: Member) -> None:
        arguments = tuple(call.arguments for call in member.calls)
        own = Mirror(arrays_of(arguments), beside=self._shared)
        rows = [pack(each, own.address_of) for each in arguments]
        packed = Mirror(rows)
        row = pack(arguments_at(map(packed.address_of, rows), member), own.address_of)
        top = Mirror([row])
        self._mirrors[index], self._addresses[index] = (own, packed, top), top.address_of(row)

    def renew(self, index: int) -> None:
        self._mirrors[index][0].upload()

    def recall(self, index: int) -> None:
        self._mirrors[index][0].download()

    def run(self, indices: Array) -> None:
        self._launcher.launch(self._addresses[indices])
