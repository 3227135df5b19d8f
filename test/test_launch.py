"""The launch file. The wheels of ROS have no launch system, so only an installation runs it."""

import sys

import pytest
import scenes

from contactsim.ros.frames import robot_frames


def test_frames_of_the_tomato_scene():
    arm, scale = robot_frames("tomato")
    assert (arm.namespace, arm.root, arm.parent, arm.prefix) == ("arm", "base_link", "world", "")
    assert (scale.namespace, scale.position) == ("scale", (0.4, 0.3, 0))


def test_robots_that_share_link_names_get_prefixes():
    hand = scenes.gripper(0.04)
    robots = {"a": {**hand, "base": "free"}, "b": {**hand, "mount": "a/palm", "namespace": "x/y"}}
    a, b = robot_frames({"robots": robots})
    assert (a.root, a.parent) == ("a/base", None)
    assert (b.namespace, b.root, b.parent) == ("x/y", "b/base", "a/palm")


def test_launch_starts_the_node_and_the_state_publishers(compiled, tmp_path):
    pytest.importorskip("launch_ros", reason="needs an installation of ROS 2")
    from ament_index_python import get_packages_with_prefixes
    from ros_peer import running
    from sensor_msgs.msg import JointState

    if (
        not {"contactsim", "robot_state_publisher", "tf2_ros"}
        <= get_packages_with_prefixes().keys()
    ):
        pytest.skip("needs a sourced workspace with contactsim, robot_state_publisher and tf2_ros")
    code = """if True:
        import launch, sys
        service = launch.LaunchService(noninteractive=True)
        service.include_launch_description(launch.LaunchDescription([
            launch.actions.IncludeLaunchDescription(
                launch.launch_description_sources.PythonLaunchDescriptionSource(sys.argv[1]))]))
        sys.exit(service.run())
    """
    path = scenes.DATA.parents[1] / "launch" / "sim.launch.py"
    with running([sys.executable, "-c", code, path], tmp_path, namespaced=False) as peer:
        assert "elbow" in peer.listen(JointState, "arm/joint_states")[0].name
        expected = {("robot_state_publisher", "/arm"), ("robot_state_publisher", "/scale")}
        peer.wait_for(lambda: expected <= set(peer.node.get_node_names_and_namespaces()))
