"""How a request that takes time is going."""

import enum
from dataclasses import dataclass


class Status(enum.Enum):
    """How a goal stands."""

    ACTIVE = enum.auto()
    REACHED = enum.auto()
    STALLED = enum.auto()  # a gripper, on an object
    STOPPED = enum.auto()  # cancelled, or replaced by another command
    OFF_PATH = enum.auto()
    OFF_GOAL = enum.auto()


@dataclass
class Goal:
    """Something that a controller was asked to do, and how it ended."""

    status: Status = Status.ACTIVE
    reason: str = ""
    cancelled: bool = False

    def end(self, status: Status, reason: str = "") -> None:
        """Only the first call counts."""
        if self.status is Status.ACTIVE:
            self.status, self.reason = status, reason
