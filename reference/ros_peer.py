"""The tests' side of a conversation with a node in another process, over real rclpy."""

import contextlib
import functools
import itertools
import os
import signal
import subprocess
import sys
import time

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger

NODE = [sys.executable, "-m", "contactsim", "node"]
PATIENCE = 40  # s
_numbers = itertools.count()


class Peer:
    def __init__(self, namespace, log):
        self.node, self.log = rclpy.create_node("peer", namespace=namespace), log
        self._executor, self._publishers = SingleThreadedExecutor(), {}
        self._executor.add_node(self.node)
        self._repeat = lambda: None

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline and self.process.poll() is None, self.log.read_text()
            self._repeat()
            self._executor.spin_once(0.01)

    def listen(self, kind, topic, qos=10):
        """A list that grows as messages come, from the first one on."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        self.wait_for(lambda: messages)
        return messages

    def publisher(self, kind, topic, qos=10):
        """One that the node has been seen to subscribe to."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
            self.wait_for(self._publishers[topic].get_subscription_count)
        return self._publishers[topic]

    def send(self, topic, message, qos=10):
        """Send a message, and keep sending it while waiting, as a controller does."""
        self._repeat = functools.partial(self.publisher(type(message), topic, qos).publish, message)

    def command(self, topic, qos=10, **fields):
        self.send(topic, JointState(**fields), qos)

    def fall_silent(self):
        self._repeat = lambda: None

    def wait_for_log(self, text):
        self.wait_for(lambda: text in self.log.read_text())

    def wait_for_time(self, messages, span):
        """Until the stamps of a topic have moved on by so many seconds."""
        end = seconds(messages[-1].header.stamp) + span
        self.wait_for(lambda: seconds(messages[-1].header.stamp) > end)

    def result(self, future):
        self.wait_for(future.done)
        return future.result()

    def action(self, kind, name, on_feedback=None):
        """A function that sends a goal with the given fields, and returns its handle."""
        client = ActionClient(self.node, kind, name)
        assert client.wait_for_server(PATIENCE)
        return lambda **fields: self.result(
            client.send_goal_async(kind.Goal(**fields), on_feedback)
        )

    def call(self, service, pause=None):
        """One of the node's own, unless it has a slash."""
        kind, request = (
            (Trigger, Trigger.Request())
            if pause is None
            else (SetBool, SetBool.Request(data=pause))
        )
        client = self.node.create_client(
            kind, service if "/" in service else f"contactsim/{service}"
        )
        assert client.wait_for_service(PATIENCE)
        assert self.result(client.call_async(request)).success

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()


@contextlib.contextmanager
def running(command, folder, namespaced=True):
    """Start a node, and check in the end that it is still running, and stops cleanly."""
    namespace, log = f"/test_{os.getpid()}_{next(_numbers)}" if namespaced else "/", folder / "log"
    remaps = ["--ros-args", "-r", f"__ns:={namespace}", "-r", f"/clock:={namespace}/clock"]
    remaps += ["-r", f"/diagnostics:={namespace}/diagnostics"]
    rclpy.init(args=[])
    peer = Peer(namespace, log)
    with log.open("w") as output:
        arguments = [*map(str, command), *(remaps if namespaced else [])]
        process = subprocess.Popen(
            arguments,
            stdout=output,
            stderr=output,
            process_group=0,
            env={**os.environ, "ROS_LOG_DIR": str(folder)},
        )
    try:
        peer.process, peer.remaps = process, remaps
        yield peer
        assert process.poll() is None, log.read_text()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0, log.read_text()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        peer.close()
        rclpy.shutdown()


def seconds(stamp):
    return stamp.sec + 1e-9 * stamp.nanosec
