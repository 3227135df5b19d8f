"""Keeps a scene that is built many times from giving its warnings as often."""

import contextlib
import logging
from collections.abc import Iterator


class Once(logging.Filter):
    """Lets each message through the first time."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        """Whether it is new."""
        new = (message := record.getMessage()) not in self._said
        self._said.add(message)
        return new


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Without the package's warnings."""
    logger = logging.getLogger("contactsim")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
