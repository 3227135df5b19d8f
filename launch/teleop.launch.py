"""Starts the simulator with its live view, and the driver of a gamepad.

ros2 launch contactsim teleop.launch.py

It takes the arguments of sim.launch.py too. For the keyboard, which needs a terminal of its own:

ros2 run contactsim contactsim teleop
"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    gamepad = Node(
        package="joy",
        executable="joy_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[{"autorepeat_rate": 50.0}],  # the arm stops 0.1 s after the last message
        condition=IfCondition(LaunchConfiguration("joy")),
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("view", default_value="true", description="Serve the live view"),
            DeclareLaunchArgument("joy", default_value="true", description="Start joy_node"),
            IncludeLaunchDescription(str(Path(__file__).with_name("sim.launch.py"))),
            gamepad,
        ]
    )
