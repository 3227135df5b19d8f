"""Ranking grasps, against Coulomb's law and statics."""

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from contactsim import SceneError
from contactsim.cli.main import app
from contactsim.grasps import rank_grasps
from reference import scenes
from reference.example_robots import urdf_files
from reference.local_ray import on_local_ray
from reference.scenes import G
from reference.urdfs import joint, link, write

BAR = {"box": [0.03, 0.3, 0.03], "mass": 0.2, "friction": 0.5}
SCENE = {"timestep": 0.01, "robots": {"hand": scenes.gripper(0.05)}, "bodies": {"bar": BAR}}
CLOSE = {"hand/left": 10, "hand/right": 10}


def test_bar_is_best_held_by_its_middle():
    poses = [[0, y, 0, 0, 0, 0, 1] for y in (0.13, 0.035, 0, 1)] + [[0.03, 0, 0, 0, 0, 0, 1]]
    grasps = rank_grasps(SCENE, poses=poses, close=CLOSE, workers=1).grasps
    best, second, *rest = grasps
    assert [grasp.number for grasp in grasps] == [2, 1, 0, 3, 4]
    assert (best.grip, best.shake) == approx((10, 2 * 0.5 * 10 / 0.2), rel=0.01)
    assert best.least_grip == approx(0.2 * G / (2 * 0.5), rel=0.03)
    assert best.reoriented and second.least_grip > 1.15 * best.least_grip
    arm = best.twist * 0.2 * (0.3**2 + 0.03**2) / 12 / (2 * 0.5 * 10)
    assert 0.01 < arm < np.hypot(0.02, 0.015)  # where friction acts, on a patch of that size
    assert not any(grasp.picked_up for grasp in rest) and "overlaps" in rest[-1].error


def test_command_pinches_the_tomato_by_its_middle_and_resumes(tmp_path, compiled):
    (tmp_path / "mine.csv").write_text("x,y,z,qx,qy,qz,qw\n0.5,0,0.03,1,0,0,0\n")
    command = f"grasps tomato --poses {tmp_path}/mine.csv -o {tmp_path}/out".split()
    first, again = (CliRunner().invoke(app, command).output for _ in range(2))
    assert "1 of 1 grasps pick it up" in first and "0/1" in first and "0/1" not in again
    row = np.genfromtxt(tmp_path / "out/ranked.csv", delimiter=",", names=True)
    assert (row["least_grip"], row["shake"]) == approx((1.1095 / 1.5, 6 / 0.1131), rel=0.05)
    assert row["z"] > 0 and row["peak_stress"] > 5e3 and (tmp_path / "out/ranked.png").exists()


@pytest.mark.long
@pytest.mark.parametrize("scene", ["tendon_hand", "hand_ball", "pneunet"])
def test_tendons_many_joints_and_pressures_close_a_hand(scene):
    assert rank_grasps(scene, count=2).grasps[0].picked_up


@pytest.mark.long
def test_pneumatic_fingers_pick_up_a_fruit_that_they_cage():
    ranking = rank_grasps("fruit_picking", poses=[0, 0, 0.28, 0, 0, 0, 1])
    assert ranking.closing == {f"finger_{k}/air": 4e4 for k in (1, 2, 3)}
    assert ranking.grasps[0].picked_up


def test_suction_cup_holds_a_tile_by_statics_and_its_table_gives_its_poses_again(tmp_path):
    hold, tile = 6e4 * np.pi * 0.015**2, {"box": [0.1, 0.1, 0.002], "mass": 1, "friction": 0.5}
    cup = {"mount": "hand/plate", "rpy": [np.pi, 0, 0], "radius": 0.015, "vacuum": 6e4}
    scene = {
        "timestep": 0.01,
        "ground": {},
        "robots": {"hand": {"urdf": "package://contactsim/urdf/slider.urdf.xacro"}},
        "suction_cups": {"cup": cup | {"position": [0, 0, -0.02]}},
        "bodies": {"tile": tile | {"position": [1, 0, 0.001]}},
    }
    best = rank_grasps(scene, poses=[1, 0, 0.0221, 0, 0, 0, 1], workers=1).grasps[0]
    assert (best.grip, best.least_grip, best.shake) == approx((hold, G, 0.5 * hold), rel=0.03)
    assert best.reoriented and best.twist == approx(0.5 * hold * 0.015 / (0.02 / 12), rel=0.03)
    sampled = rank_grasps(scene, count=2, workers=1)
    assert sampled.grasps[0].picked_up and sampled.grasps[0].pose[2] == approx(0.022, abs=5e-4)
    sampled.save(tmp_path / "ranked.csv")
    again = rank_grasps(scene, poses=tmp_path / "ranked.csv", workers=1)
    assert [g.shake for g in again.grasps] == approx([g.shake for g in sampled.grasps], rel=1e-3)


def test_folded_arm_is_not_in_the_way_of_a_card_on_the_ground():
    """At zero, the Panda's hand lies against its forearm."""
    card = {"box": [0.05, 0.06, 0.006], "position": [0.5, 0, 0.003]}
    panda = {"urdf": next(file for file in urdf_files().values() if file.name == "panda.urdf")}
    scene = {"timestep": 0.01, "ground": {}, "robots": {"panda": panda}, "bodies": {"card": card}}
    grasps = rank_grasps(scene, count=2, workers=1).grasps
    assert [(grasp.picked_up, grasp.error) for grasp in grasps] == [(True, "")] * 2


def test_one_jaw_that_closes_on_a_fixed_one(tmp_path):
    plate = '<box size="0.01 0.02 0.06"/>'
    urdf = write(
        tmp_path,
        link("palm", centre="-0.005 0 0.04", shape=plate),
        link("jaw", 0.05, "0.005 0 0.04", shape=plate),
        joint("jaw", "prismatic", "palm", "jaw", axis="1 0 0", limits=(0, 0.07)),
    )
    scene = SCENE | {
        "robots": {"hand": {"urdf": urdf, "joints": {"jaw": {"position": 0.07}}}},
        "bodies": {"ball": {"sphere": 0.02}},
    }
    grasps = rank_grasps(scene, count=2, close={"hand/jaw": -10}, workers=1).grasps
    assert [grasp.grip for grasp in grasps] == approx([10, 10], rel=0.01)


@pytest.mark.long
def test_real_local_ray_tests_grasps(tmp_path, compiled):
    command = f"-m contactsim grasps peg --count 2 -o {tmp_path} --ray"
    on_local_ray(command.split())
    assert (tmp_path / "ranked.csv").read_text().count("True,True") == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "say what closes the hand.*hand/left"),
        ({"close": {"left": 1}}, "unknown joint, tendon, cavity or cup 'left'"),
        ({"close": CLOSE, "thing": "baz"}, "unknown object 'baz'"),
        ({"close": CLOSE, "poses": [0, 0, 0, 0, 0, 0, 0]}, "not of unit length"),
        ({"close": CLOSE, "count": 10**7}, "count must be from 1 to"),
    ],
)
def test_mistake_is_named(keys, message):
    with pytest.raises(SceneError, match=message):
        rank_grasps(SCENE, **keys)
