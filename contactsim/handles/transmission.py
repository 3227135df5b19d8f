"""The way from a controller to a robot's drives, on which commands may be late or lost."""

from collections import deque
from collections.abc import Iterator

from contactsim.scene import schema
from contactsim.sensors.imperfections import random_source

Fields = list[tuple[int, int, float]]  # a command, as row, column and value in `State.commands`


class Transmission:
    def __init__(self, name: str, options: schema.Robot, timestep: float) -> None:
        self._delay, self._dropout = (
            round(options.command_delay / timestep),
            options.command_dropout,
        )
        self._random = random_source(options.seed, name)
        self._on_the_way = deque[tuple[int, Fields]]()

    def send(self, fields: Fields, step: int) -> None:
        if self._random.random() >= self._dropout:
            self._on_the_way.append((step + self._delay, fields))

    def arrivals(self, step: int) -> Iterator[Fields]:
        while self._on_the_way and self._on_the_way[0][0] <= step:
            yield self._on_the_way.popleft()[1]

    def clear(self) -> None:
        self._on_the_way.clear()
