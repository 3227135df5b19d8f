"""Polled subscriptions rest on where rclpy's executor looks for work."""

import os
import time

import pytest

pytest.importorskip("rclpy")

from rclpy.experimental import EventsExecutor
from std_msgs.msg import String

from contactsim.ros.context import ros_node


def test_executor_leaves_a_polled_message_where_it_is():
    with ros_node("polling", [], f"/test_{os.getpid()}") as node:
        executor, heard, deadline = EventsExecutor(), [], time.monotonic() + 20
        inbox = node.create_polled_subscription(String, "words", 10)
        node.create_subscription(String, "words", heard.append, 10)
        executor.add_node(node)
        publisher = node.create_publisher(String, "words", 10)
        while len(heard) < 3:
            assert time.monotonic() < deadline
            publisher.publish(String(data="kept"))
            executor.spin_once(0.05)
        for _ in range(30):
            executor.spin_once(0.001)
        assert inbox.handle.take_message(String, False)[0].data == "kept"
        executor.shutdown()
