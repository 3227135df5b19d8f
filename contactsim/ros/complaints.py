"""Warnings about bad messages, at a rate that a flood of them cannot raise."""

import time

from rclpy.node import Node

_PERIOD = 5.0  # s
_MOST_PER_PERIOD = 20


class Complaints:
    """Warnings of bad messages, kept from flooding the log."""

    def __init__(self, node: Node) -> None:
        self._logger, self._since = node.get_logger(), time.monotonic()
        self._said: set[str] = set()

    def warn(self, text: str) -> None:
        """Log it, unless it or too many others have been logged of late."""
        if time.monotonic() - self._since > _PERIOD:
            self._said, self._since = set(), time.monotonic()
        if text not in self._said and len(self._said) < _MOST_PER_PERIOD:
            self._said.add(text)
            self._logger.warning(text[:1000])
