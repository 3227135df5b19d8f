"""The tests' side of a conversation with a node in another process, over real rclpy."""

import contextlib
import functools
import itertools
import os
import signal
import subprocess
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger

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
            assert time.monotonic() < deadline, self.log.read_text()
            self._repeat()
            self._executor.spin_once(0.01)

    def listen(self, kind, topic, qos=10):
        """A list that grows as messages come, from the first one on."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        self.wait_for(lambda: messages)
        return messages

    def command(self, topic, qos=10, **fields):
        """Send a command, and keep sending it while waiting, as a controller does."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(JointState, topic, qos)
        self._repeat = functools.partial(self._publishers[topic].publish, JointState(**fields))

    def call(self, service, pause=None):
        kind, request = (
            (Trigger, Trigger.Request())
            if pause is None
            else (SetBool, SetBool.Request(data=pause))
        )
        client = self.node.create_client(kind, f"contactsim/{service}")
        assert client.wait_for_service(PATIENCE)
        future = client.call_async(request)
        self.wait_for(future.done)
        assert future.result().success

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()


@contextlib.contextmanager
def running(command, folder, namespaced=True):
    """Start a node, and check in the end that it is still running, and stops cleanly."""
    namespace, log = f"/test_{os.getpid()}_{next(_numbers)}" if namespaced else "/", folder / "log"
    remaps = ["--ros-args", "-r", f"__ns:={namespace}", "-r", f"/clock:={namespace}/clock"]
    rclpy.init(args=[])
    peer = Peer(namespace, log)
    with log.open("w") as output:
        arguments = [*map(str, command), *(remaps if namespaced else [])]
        process = subprocess.Popen(
            arguments, stdout=output, stderr=output, env={**os.environ, "ROS_LOG_DIR": str(folder)}
        )
    try:
        yield peer
        assert process.poll() is None, log.read_text()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0, log.read_text()
    finally:
        process.kill()
        peer.close()
        rclpy.shutdown()


def seconds(stamp):
    return stamp.sec + 1e-9 * stamp.nanosec
