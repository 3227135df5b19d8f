"""The launch files. The wheels of ROS have no launch system, so only an installation runs them."""

import contextlib

import pytest
from pytest import approx

from contactsim.ros.frames import robot_frames
from contactsim.runtime.recording.reader import read_recording
from reference import scenes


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


@contextlib.contextmanager
def launched(folder, file, packages, *arguments):
    pytest.importorskip("launch_ros", reason="needs an installation of ROS 2")
    ament = pytest.importorskip("ament_index_python")
    needed = {"contactsim", "ros2launch", "robot_state_publisher", "tf2_ros", *packages}
    if missing := needed - ament.get_packages_with_prefixes().keys():
        pytest.skip(f"needs a sourced ROS 2 workspace with {', '.join(sorted(missing))}")
    from reference.ros_peer import running

    command = ["ros2", "launch", "--noninteractive", "contactsim", file, *arguments]
    with running(command, folder, namespaced=False) as peer:
        yield peer


def test_tf_has_links_and_objects_across_a_reset(compiled, tmp_path):
    arguments = "namespace:=cell", f"record:={tmp_path / 'bag'}"
    with launched(tmp_path, "sim.launch.py", [], *arguments) as peer:
        import tf2_ros

        buffer = tf2_ros.Buffer()
        tf2_ros.TransformListener(buffer, peer.node)

        def seen():
            found = buffer.lookup_transform("tomato", "grasp_point", tf2_ros.Time())
            return found.header.stamp.sec, found.transform.translation.z

        peer.wait_for(lambda: buffer.can_transform("tomato", "grasp_point", tf2_ros.Time()))
        peer.call("cell/contactsim/reset")
        before = seen()[0]
        peer.wait_for(lambda: seen()[0] > before + 1)
        assert seen()[1] == approx(0.249, abs=2e-3) and "TF_" not in peer.log.read_text()
    assert "/cell/arm/joint_states" in read_recording(tmp_path / "bag").positions


def test_teleoperation_of_a_bare_xacro(compiled, tmp_path):
    scene = f"scene:={scenes.GRIPPER}"
    with launched(tmp_path, "teleop.launch.py", [], scene, "joy:=false") as peer:
        from sensor_msgs.msg import JointState, Joy

        states = peer.listen(JointState, "joint_states")
        peer.send("joy", Joy(axes=[0.0, 0.0, 0.0, 0.0, 1.0], buttons=[0, 0, 0, 0, 1]))
        peer.wait_for(lambda: states[-1].position[0] > 0.05)
        peer.wait_for_log("The view is at http://127.0.0.1")


def test_ros2_control_drives_the_arm_and_survives_a_reset(compiled, tmp_path):
    packages = ["controller_manager", "topic_based_ros2_control", "joint_trajectory_controller"]
    with launched(tmp_path, "ros2_control.launch.py", packages) as peer:
        from builtin_interfaces.msg import Duration
        from control_msgs.action import FollowJointTrajectory, GripperCommand
        from control_msgs.msg import GripperCommand as Grip
        from sensor_msgs.msg import JointState
        from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

        states = peer.listen(JointState, "arm/joint_states")
        peer.wait_for(lambda: peer.log.read_text().count("Configured and activated") == 3)
        assert states[-1].position[:3] == approx([0, 0.3, 1.6], abs=2e-3)
        follow = peer.action(FollowJointTrajectory, "arm_controller/follow_joint_trajectory")
        for pan in (0.4, -0.2):
            goal = [pan, 0.2, 1.5, 0.0, 1.2, 0.3]
            point = JointTrajectoryPoint(positions=goal, time_from_start=Duration(sec=1))
            handle = follow(
                trajectory=JointTrajectory(joint_names=states[-1].name[:6], points=[point])
            )
            assert peer.result(handle.get_result_async()).result.error_code == 0
            peer.wait_for(lambda goal=goal: states[-1].position[:6] == approx(goal, abs=2e-3))
            peer.call("reset")
        grip = peer.action(GripperCommand, "gripper_controller/gripper_cmd")
        assert peer.result(grip(command=Grip(position=0.01)).get_result_async()).result.reached_goal
