"""Robots whose URDF comes from a `robot_description` parameter or topic."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String

from contactsim.channels.names import robot_namespace, topic
from contactsim.ros.outputs import LATCHED
from contactsim.runtime.options import Options
from contactsim.scene.load import LoadedScene, load_scene

FROM_ROS = "robot_description"  # as a scene, or as a robot's `urdf`


@contextmanager
def described_scene(node: Node, options: Options) -> Iterator[LoadedScene]:
    """The scene, with those URDFs in files that last as long as the context."""
    bare = options.scene == FROM_ROS or (
        options.robot_description and options.scene == Options.scene
    )
    loaded = load_scene(
        {"robots": {"robot": {"urdf": FROM_ROS, "namespace": ""}}} if bare else options.scene
    )
    scene, robots = loaded.scene, dict(loaded.scene.robots)
    with tempfile.TemporaryDirectory() as folder:
        for index, (name, robot) in enumerate(scene.robots.items()):
            if robot.urdf == FROM_ROS:
                text = options.robot_description or _wait_for(
                    node, topic(robot_namespace(scene, name), FROM_ROS)
                )
                path = Path(folder, f"{FROM_ROS}_{index}.urdf")
                path.write_text(text, "utf-8")
                robots[name] = robot.model_copy(update={"urdf": str(path)})
        yield replace(loaded, scene=scene.model_copy(update={"robots": robots}))


def _wait_for(node: Node, name: str) -> str:
    node.get_logger().info(f"waiting for {node.resolve_topic_name(name)}")
    received, executor = list[String](), SingleThreadedExecutor()
    inbox = node.create_subscription(String, name, received.append, LATCHED)
    executor.add_node(node)
    while not received:
        executor.spin_once(0.1)
    executor.remove_node(node)
    node.destroy_subscription(inbox)
    return received[0].data
