"""Starts the simulator, with a robot_state_publisher for each robot of the scene.

ros2 launch contactsim sim.launch.py scene:=tomato mode:=realtime
"""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from contactsim.ros.frames import RobotFrames, robot_frames
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "scene": ("tomato", "A scene file, a URDF or xacro, or a bundled scene's name"),
    "mode": ("realtime", "realtime or fast"),
    "device": ("", "cpu or cuda; empty for the scene's own"),
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    values = {name: context.launch_configurations[name] for name in ARGUMENTS}
    simulator = Node(
        package="contactsim",
        executable="contactsim_node",
        parameters=[
            {name: ParameterValue(value, value_type=str) for name, value in values.items()}
        ],
        output="screen",
        on_exit=Shutdown(),
    )
    return [simulator, *(node for robot in robot_frames(values["scene"]) for node in tf(robot))]


def tf(robot: RobotFrames) -> list[Node]:
    """The nodes that publish a robot's links, and its place if that is fixed."""
    parameters = {
        "robot_description": ParameterValue(robot.urdf, value_type=str),
        "frame_prefix": ParameterValue(robot.prefix, value_type=str),
        "use_sim_time": True,
    }
    links = Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        namespace=robot.namespace,
        parameters=[parameters],
    )
    if robot.parent is None:
        return [links]
    names = "--x", "--y", "--z", "--roll", "--pitch", "--yaw", "--frame-id", "--child-frame-id"
    values = *robot.position, *robot.rpy, robot.parent, robot.root
    base = Node(
        package="tf2_ros",
        executable="static_transform_publisher",
        namespace=robot.namespace,
        arguments=[str(word) for pair in zip(names, values, strict=True) for word in pair],
    )
    return [links, base]
