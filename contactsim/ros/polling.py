"""A node that can have subscriptions which no executor sees."""

from collections.abc import Iterator
from typing import Any

from rclpy.node import Node


class PollingNode(Node):
    """A node with subscriptions that no executor serves."""

    def __init__(self, name: str, namespace: str | None = None) -> None:
        self._polled: set[Any] = set()
        super().__init__(name, namespace=namespace)

    @property
    def subscriptions(self) -> Iterator[Any]:
        """This is where executors look."""
        return (each for each in super().subscriptions if each not in self._polled)

    def create_polled_subscription(self, kind: Any, name: str, qos: Any) -> Any:
        """Its messages wait until the caller takes them."""
        subscription = self.create_subscription(kind, name, lambda _: None, qos)
        self._polled.add(subscription)
        return subscription
