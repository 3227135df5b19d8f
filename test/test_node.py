"""The node's interface, from a second process."""

import math
import sys
import time

import pytest
import yaml
from pytest import approx

from reference import scenes

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from contactsim.ros.names import topic
from reference.ros_peer import NODE, running, seconds

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.fixture
def scene(tmp_path):
    """A gripper around a cube that stands on the ground."""
    path = tmp_path / "scene.yaml"
    hand = {**scenes.gripper(0.05), "urdf": str(scenes.GRIPPER), "position": [0, 0, 0.04]}
    cube = {"box": [0.04] * 3, "mass": 0.3, "position": [0, 0, 0.02], "friction": 0.5}
    sensors = {"wrist": {"force_torque": "hand/lift"}}
    path.write_text(
        yaml.dump(
            {
                "ground": {},
                "robots": {"hand": hand},
                "bodies": {"my cube": cube},
                "sensors": sensors,
            }
        )
    )
    return path


@pytest.mark.parametrize("mode", ["realtime", "fast"])
def test_grasp_by_topics(scene, tmp_path, mode):
    with running([*NODE, scene, "--mode", mode], tmp_path) as peer:
        states = peer.listen(JointState, "hand/joint_states")
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        assert "<robot" in peer.listen(String, "hand/robot_description", latched)[0].data
        finger = peer.listen(WrenchStamped, "contacts/hand/left_finger/wrench")
        wrist = peer.listen(WrenchStamped, "wrist/wrench")
        cube = peer.listen(PoseStamped, "objects/my_cube/pose")
        assert finger[-1].wrench.force.x == 0

        peer.command(
            "hand/joint_commands",
            qos_profile_sensor_data,
            name=["left", "right"],
            effort=[40.0, 40.0],
        )
        peer.wait_for(lambda: finger[-1].wrench.force.x == approx(-40))
        peer.command("hand/joint_commands", name=["lift", "left"], position=[0.005, math.nan])
        peer.wait_for(lambda: states[-1].position[0] == approx(0.005 - 9.81e-4, abs=1e-7))
        peer.wait_for(lambda: wrist[-1].wrench.force.z == approx(-9.81))
        peer.wait_for(lambda: cube[-1].pose.position.z > 0.024)
        assert states[-1].name == ["lift", "left", "right"]
        assert states[-1].effort == approx([9.81, 40, 40], rel=1e-3)
        assert (wrist[-1].header.frame_id, cube[-1].header.frame_id) == ("palm", "world")


def test_pause_step_and_reset(scene, tmp_path):
    with running([*NODE, scene, "--paused"], tmp_path) as peer:
        clock, states = peer.listen(Clock, "clock"), peer.listen(JointState, "hand/joint_states")
        assert seconds(clock[-1].clock) == 0
        peer.call("step")
        peer.call("step")
        peer.wait_for(lambda: seconds(states[-1].header.stamp) == approx(0.002))
        peer.command("hand/joint_commands", name=["lift"], position=[0.1])
        peer.call("pause", pause=False)
        peer.wait_for(lambda: states[-1].position[0] > 0.09)
        peer.call("pause", pause=True)
        peer.wait_for(lambda: clock[-1] == clock[-2] and seconds(clock[-1].clock) > 0.002)
        peer.call("reset")
        peer.wait_for(lambda: states[-1].position[0] == 0)
        times = [seconds(message.clock) for message in clock]
        assert times == sorted(times)


@pytest.mark.parametrize("options", [[], ["--busy-wait"]])
def test_realtime_never_runs_ahead_of_the_wall_clock(scene, tmp_path, options):
    with running([*NODE, scene, "--paused", "--speed", 0.5, *options], tmp_path) as peer:
        clock, start = peer.listen(Clock, "clock"), time.monotonic()
        peer.call("pause", pause=False)
        peer.wait_for(lambda: seconds(clock[-1].clock) > 0.3)
        assert seconds(clock[-1].clock) <= 0.5 * (time.monotonic() - start)


def test_malformed_commands_are_logged_and_dropped(scene, tmp_path):
    malformed = {
        "unknown joint 'thumb'": {"name": ["lift", "thumb"], "position": [0.5, 0.5]},
        "2 names, but 1 values of position": {"name": ["lift", "left"], "position": [0.5]},
        "0 names, but 1 values of effort": {"effort": [1.0]},
        "names a joint twice": {"name": ["lift", "lift"], "position": [0.5, 0.6]},
        "cannot be commanded with inf": {"name": ["lift"], "position": [math.inf]},
    }
    with running([*NODE, scene], tmp_path) as peer:
        states = peer.listen(JointState, "hand/joint_states")
        for text, fields in malformed.items():
            peer.command("hand/joint_commands", **fields)
            peer.wait_for_log(text)
        peer.command("hand/joint_commands", name=["left"], position=[-0.01])
        peer.wait_for(lambda: states[-1].position[1] < -0.009)
        assert states[-1].position[0] == approx(0, abs=0.001)
        assert peer.log.read_text().count("dropped") < 20


def test_executable_takes_parameters_and_a_bare_urdf_has_the_root_namespace(tmp_path):
    urdf = scenes.DATA / "mimic_under_load.urdf"
    code = "from contactsim.cli.main import node_main; node_main()"
    parameters = ["--ros-args", "-p", f"scene:={urdf}", "-p", "speed:=2"]
    with running([sys.executable, "-c", code, *parameters], tmp_path) as peer:
        states = peer.listen(JointState, "joint_states")
        peer.command("joint_commands", name=["motor", "follower"], position=[0.01, 7.0])
        peer.wait_for(lambda: states[-1].position == approx([0.01, -0.02], abs=2e-4))
        assert "'follower' has no drive" in peer.log.read_text()


def test_any_name_makes_a_valid_topic():
    from rclpy.validate_topic_name import validate_topic_name

    for name in ("2nd arm", "würfel", "{node}", "~", "a//b", "a__b", "$(x)"):
        assert validate_topic_name(topic("objects", name, "pose"))
