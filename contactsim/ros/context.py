"""Starting and stopping ROS."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator

import rclpy
from rclpy.logging import get_logging_directory
from rclpy.signals import SignalHandlerOptions

from contactsim.errors import SceneError
from contactsim.ros.polling import PollingNode

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def ros_node(
    name: str, arguments: list[str], namespace: str | None = None
) -> Iterator[PollingNode]:
    """Signals are left to the caller."""
    arguments = [*_log_arguments(), *arguments]
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SceneError(f"ROS did not start: {error}") from None
    try:
        node = PollingNode(name, namespace)
        yield node
        node.destroy_node()
    finally:
        rclpy.try_shutdown()


def _log_arguments() -> list[str]:
    """ROS refuses to start if it cannot write its log file, as in a read-only home."""
    try:
        folder = get_logging_directory()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError) as error:
        _log.warning("ROS will keep no log file (%s). ROS_LOG_DIR sets its folder.", error)
        return ["--ros-args", "--disable-external-lib-logs", "--"]
    return []
