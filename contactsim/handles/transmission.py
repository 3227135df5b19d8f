"""The way from a controller to a robot's drives, on which commands may be late or lost."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from contactsim.dynamics.tables import MAX_EFFORT
from contactsim.numerics.chance import random_source, recall_source, remember_source
from contactsim.numerics.memory import ANY, Memory, take, take_indices
from contactsim.scene import schema

Fields = list[tuple[int, int, float]]  # a command, as row, column and value in `State.commands`


class Transmission:
    """One robot's commands under way."""

    def __init__(self, name: str, options: schema.Robot, timestep: float) -> None:
        self._delay, self._dropout = (
            round(options.command_delay / timestep),
            options.command_dropout,
        )
        self.random = random_source(options.seed, name)
        self._on_the_way = deque[tuple[int, Fields]]()

    def send(self, fields: Fields, step: int) -> None:
        """Put a command on its way at this step, unless it is lost."""
        if self.random.random() >= self._dropout:
            self._on_the_way.append((step + self._delay, fields))

    def arrivals(self, step: int) -> Iterator[Fields]:
        """Take those that are due by this step."""
        while self._on_the_way and self._on_the_way[0][0] <= step:
            yield self._on_the_way.popleft()[1]

    def clear(self) -> None:
        """Drop all that are under way."""
        self._on_the_way.clear()

    def remember(self) -> Memory:
        """Each field of each command on the way, with the number of its command."""
        commands = self._on_the_way
        listed = [(i, *field) for i, (_, fields) in enumerate(commands) for field in fields]
        numbers, rows, columns, values = np.reshape(listed, (-1, 4)).T
        indices = {"numbers": numbers, "rows": rows, "columns": columns}
        indices["due"] = np.array([due for due, _ in commands])
        whole = {name: array.astype(int) for name, array in indices.items()}
        return remember_source(self.random) | whole | {"values": values.astype(float)}

    def recall(self, memory: Memory, joints: int) -> None:
        """For a scene of so many joints."""
        due, values = take(memory, "due", (ANY,), int), take(memory, "values", (ANY,))
        ends = {"numbers": len(due), "rows": joints, "columns": MAX_EFFORT + 1}
        indices = (take_indices(memory, name, values.shape, end) for name, end in ends.items())
        self._on_the_way = deque((step, []) for step in due.tolist())
        for i, row, column, value in zip(*(a.tolist() for a in (*indices, values)), strict=True):
            self._on_the_way[i][1].append((row, column, value))
        recall_source(self.random, memory)
