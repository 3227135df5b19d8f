"""The launch files. The wheels of ROS have no launch system, so only an installation runs them."""

import contextlib

import pytest
from pytest import approx

from contactsim.ros.frames import robot_frames
from contactsim.runtime.recording.series import read_bag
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
    assert "cell/arm/elbow.position" in read_bag(tmp_path / "bag")


def test_teleoperation_of_a_bare_xacro(compiled, tmp_path):
    scene = f"scene:={scenes.GRIPPER}"
    with launched(tmp_path, "teleop.launch.py", [], scene, "joy:=false") as peer:
        from sensor_msgs.msg import JointState, Joy

        states = peer.listen(JointState, "joint_states")
        peer.send("joy", Joy(axes=[0.0, 0.0, 0.0, 0.0, 1.0], buttons=[0, 0, 0, 0, 1]))
        peer.wait_for(lambda: states[-1].position[0] > 0.05)
        peer.wait_for_log("The view is at http://127.0.0.1")


def test_ros2_control_drives_the_arm_and_survives_a_reset(compiled, tmp_path):
    packages = ["controller_manager", "joint_trajectory_controller", "parallel_gripper_controller"]
    packages += ["joint_state_topic_hardware_interface", "cm_topic_hardware_component"]
    file = scenes.GRIPPER.parents[1] / "config/ros2_control/arm_parallel_controllers.yaml"
    with launched(tmp_path, "ros2_control.launch.py", packages, f"controllers:={file}") as peer:
        from builtin_interfaces.msg import Duration
        from control_msgs.action import FollowJointTrajectory, ParallelGripperCommand
        from geometry_msgs.msg import WrenchStamped
        from sensor_msgs.msg import JointState
        from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

        states = peer.listen(JointState, "arm/joint_states")
        peer.wait_for(lambda: peer.log.read_text().count("Configured and activated") == 4)
        wrist = peer.listen(WrenchStamped, "wrist_broadcaster/wrench")
        peer.wait_for(lambda: wrist[-1].wrench.force.z == approx(0.87 * 9.81, abs=0.01))
        theirs = peer.listen(JointState, "joint_states")
        peer.wait_for(lambda: abs(theirs[-1].header.stamp.sec - states[-1].header.stamp.sec) < 2)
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
        grip = peer.action(ParallelGripperCommand, "gripper_controller/gripper_cmd")
        goal = grip(command=JointState(name=["gripper"], position=[0.01]))
        assert peer.result(goal.get_result_async()).result.reached_goal


def test_moveit_plans_for_the_arm_and_the_gripper_and_they_move(compiled, tmp_path):
    with launched(tmp_path, "moveit.launch.py", ["moveit_ros_move_group"]) as peer:
        from moveit_msgs.action import MoveGroup
        from moveit_msgs.msg import Constraints, JointConstraint, MotionPlanRequest
        from sensor_msgs.msg import JointState

        states = peer.listen(JointState, "arm/joint_states")
        peer.wait_for_log("You can start planning now")
        move = peer.action(MoveGroup, "move_action")
        for group, joint, goal in (("arm", "shoulder_pan", -0.7), ("gripper", "gripper", 0.02)):
            now = dict(zip(states[-1].name, states[-1].position, strict=True))
            joints = [joint] if group == "gripper" else states[-1].name[:6]
            bounds = {"tolerance_above": 1e-4, "tolerance_below": 1e-4, "weight": 1.0}
            ends = [
                JointConstraint(joint_name=k, position=(now | {joint: goal})[k], **bounds)
                for k in joints
            ]
            request = MotionPlanRequest(
                group_name=group,
                goal_constraints=[Constraints(joint_constraints=ends)],
                allowed_planning_time=10.0,
            )
            request.start_state.is_diff = True
            assert peer.result(move(request=request).get_result_async()).result.error_code.val == 1
            place = states[-1].name.index(joint)
            peer.wait_for(lambda k=place, x=goal: states[-1].position[k] == approx(x, abs=2e-3))
