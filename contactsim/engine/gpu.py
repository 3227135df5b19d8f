"""Runs worlds on a GPU, where they stay between steps."""

from collections.abc import Iterable

import numpy as np

from contactsim.cuda.launch import Launcher
from contactsim.cuda.memory import Mirror
from contactsim.engine.step import Stages, world_steps
from contactsim.engine.world import World
from contactsim.numerics.compiler import Array
from contactsim.numerics.packing import arrays_of, pack


class Gpu:
    """For so many worlds like the `first`. The `shared` arrays are no one world's own."""

    def __init__(self, first: World, count: int, shared: list[Array]) -> None:
        self._shared, self._addresses = Mirror(shared), np.zeros(count, int)
        self._mirrors = dict[int, tuple[Mirror, ...]]()
        size = len(first.data.state.velocity)
        self._launcher = Launcher(world_steps, first.lane_arguments(), size, count)

    def admit(self, index: int, world: World) -> None:
        """Copy a world's own arrays to the device, and bind the step to them."""
        arguments = tuple(world.calls[name].arguments for name in Stages._fields)
        own = Mirror(arrays_of((arguments, world.controls)), beside=self._shared)
        rows = [pack(each, own.address_of) for each in arguments]
        packed = Mirror(rows)
        row = pack(world.lane_arguments([*map(packed.address_of, rows)]), own.address_of)
        top = Mirror([row])
        self._mirrors[index], self._addresses[index] = (own, packed, top), top.address_of(row)

    def send(self, arrays: Iterable[Array]) -> None:
        """Copy some of the shared arrays to the device."""
        self._shared.upload(arrays)

    def fetch(self, arrays: Iterable[Array]) -> None:
        """Copy some of the shared arrays from it."""
        self._shared.download(arrays)

    def fetch_own(self, index: int, arrays: Iterable[Array] | None = None) -> None:
        """Copy some or all of a world's own arrays from it."""
        self._mirrors[index][0].download(arrays)

    def run(self, indices: Array) -> None:
        """Step these worlds, in one launch."""
        self._launcher.launch(self._addresses[indices])
