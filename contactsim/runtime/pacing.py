"""Keeps simulated time in step with the wall clock, and counts how well that goes."""

import time
from collections import deque

_MOST_CATCHING_UP = 0.1  # s: a longer delay is written off, and not made up for in a burst


class Pacer:
    """Deadlines are absolute, so the error of one sleep does not add to the next.

    A tick is released each period. It overruns if it is not done when the next is released.
    A period of zero is no pacing.
    """

    def __init__(self, period: float) -> None:
        self._period, self.ticks, self.overruns = period, 0, 0
        self.response_times = deque[float](maxlen=1 << 16)
        """s from each recent tick's release to its end."""
        self.restart()

    def restart(self) -> None:
        """The next tick is due one period from now."""
        self._release = time.monotonic() + self._period

    def remaining(self) -> float:
        """Seconds until the next tick is released."""
        return self._release - time.monotonic()

    def wait(self, busy: bool) -> None:
        """Until the next tick is due. A `busy` wait does not sleep."""
        while (remaining := self.remaining()) > 0:
            if not busy:
                time.sleep(remaining)

    def advance(self) -> None:
        """At the end of a tick."""
        now = time.monotonic()
        self.response_times.append(now - self._release)
        self.ticks += 1
        self.overruns += 0 < self._period < now - self._release
        self._release = (
            max(self._release + self._period, now - _MOST_CATCHING_UP) if self._period else now
        )
