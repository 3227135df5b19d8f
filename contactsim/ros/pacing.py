"""Keeps simulated time in step with the wall clock."""

import time

_MOST_CATCHING_UP = 0.1  # s: a longer delay is written off, and not made up for in a burst


class Pacer:
    """Deadlines are absolute, so the error of one sleep does not add to the next."""

    def __init__(self, period: float) -> None:
        self._period = period
        self.restart()

    def restart(self) -> None:
        self._deadline = time.monotonic() + self._period

    def remaining(self) -> float:
        """Seconds until the next step is due."""
        return self._deadline - time.monotonic()

    def advance(self) -> None:
        self._deadline = max(self._deadline + self._period, time.monotonic() - _MOST_CATCHING_UP)
