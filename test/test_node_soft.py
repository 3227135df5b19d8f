"""The topics of soft bodies and of tactile sensors."""

import math

import numpy as np
import pytest
from pytest import approx

from reference import gallery, scenes
from reference.urdfs import link, write

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped, TwistStamped, WrenchStamped
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Bool, Float64, String
from visualization_msgs.msg import MarkerArray

from reference.ros_peer import NODE, running

pytestmark = pytest.mark.usefixtures("compiled")
JELLY = """
soft_bodies:
  jelly:
    box: [0.02, 0.02, 0.02]
    cell_size: 0.01
    position: [0.02, 0, 0.01]
    damping: 0.01
    regions: {core: {box: [0.01, 0.01, 0.01], position: [0.005, 0.005, 0.005]}}
"""


def test_pressure_goes_in_and_touch_and_peaks_come_out(tmp_path):
    urdf = write(tmp_path, link("plate", centre="0 0 -0.01", shape='<box size="0.4 0.4 0.02"/>'))
    scene = {
        "timestep": 0.005,
        "robots": {"robot": {"urdf": str(urdf)}},
        "sensors": {"skin": {"tactile": "robot/plate", "size": [0.1, 0.05], "cells": [10, 5]}},
    }
    with running([*NODE, scenes.saved(tmp_path, scene)], tmp_path) as peer:
        images, shears = peer.listen(Image, "skin/pressure"), peer.listen(Image, "skin/shear")
        centres, slips = (
            peer.listen(PointStamped, "skin/centre_of_pressure"),
            peer.listen(Bool, "skin/slip"),
        )
        wrenches, weight = peer.listen(WrenchStamped, "skin/wrench"), 0.008 * scenes.G
        assert math.isnan(centres[-1].point.x)
        peer.publisher(String, "objects/add").publish(String(data=JELLY))
        peer.wait_for(lambda: centres[-1].point.x == approx(0.02, abs=1e-4))
        peer.wait_for_time(images, 0.3)
        image = images[-1]
        assert (image.height, image.width, image.encoding) == (5, 10, "32FC1")
        assert (shears[-1].encoding, len(shears[-1].data)) == ("32FC2", 400)
        assert image.header.frame_id == wrenches[-1].header.frame_id == "sensors/skin"
        cells = np.frombuffer(image.data, "<f4").reshape(5, 10)
        assert cells[:, 5:].sum() * 1e-4 == approx(weight, rel=1e-3)
        assert (wrenches[-1].wrench.force.z, slips[-1].data) == (approx(-weight, rel=1e-3), False)

        stresses = peer.listen(Float64, "objects/jelly/peak_stress")
        assert stresses[-1].data < 500
        peer.send("objects/jelly/core/pressure", Float64(data=math.nan))
        peer.wait_for_log("pressure of 'core' cannot be nan")
        peer.send("objects/jelly/core/pressure", Float64(data=1e5))
        peer.wait_for(lambda: stresses[-1].data > 2000)
        peer.publisher(String, "objects/remove").publish(String(data="jelly"))
        pressure = peer.publisher(Float64, "objects/jelly/core/pressure")
        peer.wait_for(lambda: not pressure.get_subscription_count())


def test_tendons_and_cups_take_commands_and_publish(tmp_path):
    cord = {"path": [{"body": "world", "point": [0, 0, 1]}, {"body": "tile"}]}
    cup = {"mount": "world", "position": [0, 0, -0.005], "radius": 0.01}
    scene = {"timestep": 0.005, "bodies": {"tile": {"box": [0.1, 0.1, 0.01], "mass": 1}}}
    scene |= {"tendons": {"cord": cord}, "suction_cups": {"cup": cup}}
    with running([*NODE, scenes.saved(tmp_path, scene)], tmp_path) as peer:
        cords, cups = (peer.listen(JointState, f"{k}_states") for k in ("tendon", "suction_cup"))
        markers = peer.listen(MarkerArray, "markers")
        peer.send("suction_cups/cup/vacuum", Float64(data=5e4))
        peer.wait_for(lambda: cups[-1].position[0] == 1)
        assert cups[-1].effort[0] == approx(5 * np.pi)
        peer.send("tendons/cord/tension", Float64(data=-1.0))
        peer.wait_for_log("tension of 'cord' cannot be -1")
        peer.send("tendons/cord/tension", Float64(data=100.0))
        peer.wait_for(lambda: cups[-1].position[0] == 0 and cords[-1].effort[0] == approx(100))
        assert {"tendons/cord", "suction_cups/cup"} <= {m.ns for m in markers[-1].markers}


@pytest.mark.parametrize(
    ("shape", "mass"),
    [("cable: [0.002, 0.1]", np.pi * 4e-4), ("sheet: [0.1, 0.06, 0.001]", 0.006)],
    ids=["cable", "sheet"],
)
def test_cable_or_sheet_is_added_weighed_drawn_and_removed(shape, mass, tmp_path):
    scene = {"timestep": 0.01, "ground": {}}
    keys = f"{shape}, cell_size: 0.02, density: 1000, position: [0, 0, 0.06]"
    thin = f"soft_bodies: {{thin: {{{keys}}}}}"
    with running([*NODE, scenes.saved(tmp_path, scene)], tmp_path) as peer:
        peer.publisher(String, "objects/add").publish(String(data=thin))
        loads = peer.listen(WrenchStamped, "contacts/thin/wrench")
        peer.wait_for(lambda: loads[-1].wrench.force.z == approx(mass * scenes.G, rel=0.01))
        assert 0 <= peer.listen(Float64, "objects/thin/peak_stress")[-1].data < 1e4
        markers = peer.listen(MarkerArray, "markers")
        peer.wait_for(lambda: any("thin" in m.ns and m.points for m in markers[-1].markers))
        peer.publisher(String, "objects/remove").publish(String(data="thin"))
        peer.wait_for(lambda: not any("thin" in m.ns and m.points for m in markers[-1].markers))


@pytest.mark.long
def test_pneumatic_hand_picks_a_fruit_under_teleoperation(tmp_path):
    scene = gallery.bundled("fruit_picking") | {"script": []}
    with running([*NODE, scenes.saved(tmp_path, scene)], tmp_path) as peer:
        airs = peer.listen(JointState, "objects/finger_2/cavity_states")
        stems, lifts = (peer.listen(JointState, k) for k in ("bond_states", "hand/joint_states"))
        loads = peer.listen(WrenchStamped, "contacts/fruit/wrench")
        peer.send("hand/gripper_command", JointState(position=[4e4]))
        peer.wait_for(lambda: airs[-1].effort[0] == 4e4)
        assert (stems[-1].name, stems[-1].position[0]) == (["fruit/world"], 0)
        down = TwistStamped()
        down.twist.linear.z = -0.05
        peer.send("hand/delta_twist_cmds", down)
        peer.wait_for(lambda: lifts[-1].position[0] > 0.04)
        assert stems[-1].position[0] == 1
        peer.wait_for(lambda: loads[-1].wrench.force.z == approx(0.578, rel=0.02))
