"""Starts the simulator, with a robot_state_publisher for each robot of the scene.

ros2 launch contactsim sim.launch.py scene:=tomato mode:=realtime
"""

import os
import tempfile

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.conditions import evaluate_condition_expression
from launch.event_handlers import OnShutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from contactsim.channels.names import topic
from contactsim.ros.frames import RobotFrames, robot_frames
from contactsim.scene.assets import share_folder
from launch import Action, LaunchContext, LaunchDescription

PARAMETERS = {
    "scene": ("tomato", "A scene file, a URDF or xacro, or a bundled scene's name"),
    "mode": ("realtime", "realtime, fast or lockstep"),
    "device": ("", "cpu or cuda; empty for the scene's own"),
    "method": ("", "A contact method, such as ccp; empty for the scene's own"),
    "record": ("", "A new folder for a rosbag2; empty for none"),
    "joy_mapping": ("", "A file like config/teleop/joy.yaml"),
}
ARGUMENTS = PARAMETERS | {
    "namespace": ("", "Of all the nodes"),
    "view": ("false", "Serve the live view to a browser"),
    "rviz": ("false", "Start RViz"),
    "rviz_config": ("", "Its file; empty for one that shows the scene's robots"),
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    view, rviz = (
        evaluate_condition_expression(context, [LaunchConfiguration(name)])
        for name in ("view", "rviz")
    )
    texts = {name: ParameterValue(given[name], value_type=str) for name in PARAMETERS}
    simulator = Node(
        package="contactsim",
        executable="contactsim_node",
        namespace=given["namespace"],
        parameters=[texts | {"view": view}],
        output="screen",
        on_exit=Shutdown(),
    )
    robots = robot_frames(given["scene"])
    return [
        simulator,
        *(node for robot in robots for node in tf(robot, given["namespace"])),
        *(display(robots, given["namespace"], given["rviz_config"]) if rviz else []),
    ]


def display(robots: list[RobotFrames], namespace: str, file: str) -> list[Action]:
    """RViz, by default with the bundled configuration and a model for each robot."""
    cleanup = []
    if not file:
        config = yaml.safe_load((share_folder() / "config" / "rviz" / "sim.rviz").read_bytes())
        for robot in robots:
            source = {
                "Value": topic(robot.namespace, "robot_description"),
                "Durability Policy": "Transient Local",
            }
            model = {"Description Topic": source, "TF Prefix": robot.prefix.rstrip("/")}
            config["Visualization Manager"]["Displays"].append(
                {
                    "Class": "rviz_default_plugins/RobotModel",
                    "Name": robot.root,
                    "Enabled": True,
                    **model,
                }
            )
        with tempfile.NamedTemporaryFile("w", suffix=".rviz", delete=False) as stream:
            yaml.safe_dump(config, stream)
        file = stream.name
        cleanup.append(
            RegisterEventHandler(
                OnShutdown(on_shutdown=lambda *_: os.remove(file), handle_once=True)
            )
        )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", file],
        parameters=[{"use_sim_time": True}],
    )
    return [*cleanup, rviz]


def tf(robot: RobotFrames, namespace: str) -> list[Node]:
    """The nodes that publish a robot's links, and its place if that is fixed."""
    namespace = "/" + topic(namespace, robot.namespace)
    parameters = {
        "robot_description": ParameterValue(robot.urdf, value_type=str),
        "frame_prefix": ParameterValue(robot.prefix, value_type=str),
        "use_sim_time": True,
    }
    links = Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        namespace=namespace,
        parameters=[parameters],
    )
    if robot.parent is None:
        return [links]
    names = "--x", "--y", "--z", "--roll", "--pitch", "--yaw", "--frame-id", "--child-frame-id"
    values = *robot.position, *robot.rpy, robot.parent, robot.root
    base = Node(
        package="tf2_ros",
        executable="static_transform_publisher",
        namespace=namespace,
        arguments=[str(word) for pair in zip(names, values, strict=True) for word in pair],
    )
    return [links, base]
