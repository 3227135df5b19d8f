"""Spreads a chore over ticks. To ask all of a node's topics at once would take a tenth of one."""

import math
import time
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")
_ROUND = 0.01  # s of wall time, in which every item has its turn


class RoundRobin:
    """Gives each of some items its turn."""

    def __init__(self) -> None:
        self._last, self._next = -math.inf, 0

    def due(self, items: Sequence[Item]) -> list[Item]:
        """Those whose turn has come since the last call."""
        now = time.monotonic()
        count = math.ceil(len(items) * min((now - self._last) / _ROUND, 1.0))
        first, self._last, self._next = self._next, now, self._next + count
        return [items[i % len(items)] for i in range(first, first + count)]
