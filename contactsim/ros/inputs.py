"""Subscriptions that are polled, so that a flood on one cannot hold up the loop or the others."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from contactsim.errors import SceneError
from contactsim.ros.complaints import Complaints
from contactsim.ros.polling import PollingNode
from contactsim.ros.schedule import RoundRobin

ANY_PUBLISHER = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
Handler = Callable[[Any], None]


class Inputs:
    """The node's command topics, which it polls."""

    def __init__(self, node: PollingNode, complaints: Complaints) -> None:
        self._node, self._complaints = node, complaints
        self._inboxes: dict[str, tuple[Any, Handler]] = {}
        self._busy, self._quiet, self._schedule = list[str](), list[str](), RoundRobin()

    def __contains__(self, name: str) -> bool:
        return name in self._inboxes

    def add(self, name: str, kind: Any, handle: Handler, qos: Any = ANY_PUBLISHER) -> None:
        """A message for which `handle` raises is logged and dropped."""
        self._inboxes[name] = self._node.create_polled_subscription(kind, name, qos), handle
        self._quiet.append(name)

    def take(self) -> None:
        """Handle what has arrived. Topics that have never had a message are asked in turns."""
        for name in self._busy:
            self._drain(name)
        for name in self._schedule.due(self._quiet):
            if self._drain(name):
                self._quiet.remove(name)
                self._busy.append(name)

    def _drain(self, name: str) -> bool:
        """Returns whether there was anything."""
        inbox, handle = self._inboxes[name]
        for count in range(ANY_PUBLISHER.depth):
            try:
                if (taken := inbox.handle.take_message(inbox.msg_type, False)) is None:
                    return count > 0
            except (UnicodeError, RuntimeError) as error:
                self._complaints.warn(f"{name}: dropped a message that cannot be read: {error}")
            else:
                self.deliver(name, handle, taken[0])
        self._complaints.warn(f"{name}: messages come faster than they are taken")
        return True

    def deliver(self, name: str, handle: Handler, message: Any) -> None:
        """Hand a message to its handler. One that is refused is logged, and dropped."""
        try:
            handle(message)
        except SceneError as error:
            self._complaints.warn(f"{name}: dropped a command: {error}")
        except Exception as error:  # whatever a message has in it, the node goes on
            self._complaints.warn(f"{name}: dropped a message that cannot be handled: {error!r}")
