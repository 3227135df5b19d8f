"""An Allegro hand, mounted on the bundled arm, takes a mug from a post and shakes it.

python examples/allegro_mug.py allegro_right_hand.urdf mug.stl

The URDF is that of example-robot-data, and the mug that of the YCB Object and Model Set.
"""

import math
import sys
from pathlib import Path

from trial import Outcome, Trial

from contactsim import Simulation

AXIS = (-0.0205, 0.0172)  # of the mug, in its mesh
# N m: each joint's dry friction in the URDF, and a little more to squeeze with
TORQUES = {f"joint_{first + k}.0": t for first in (1, 5) for k, t in enumerate((6.5, 11.5, 13))}
TORQUES |= {"joint_14.0": 11, "joint_15.0": 13}


def grasp(allegro: Path, mug: Path, seconds: float = 10.0) -> Outcome:
    level = {"shoulder_lift": 0.0, "elbow": math.pi / 2}  # the tool points along x
    arm = {
        "urdf": "package://contactsim/urdf/arm.urdf.xacro",
        "xacro_args": {"gripper": False},
        "joints": {joint: {"position": angle} for joint, angle in level.items()},
    }
    hand = {
        "urdf": allegro,
        "mount": "arm/tool0",
        "position": [0, 0, 0.1],
        "rpy": [0, 0, math.pi / 2],  # thumb up
        "friction": 0.8,
        "joints": {"joint_12.0": {"position": 1.39}},
    }
    x, y, z = 0.524, 0.06, 0.578  # the middle of the mug's foot
    sim = Simulation(
        {
            "robots": {"arm": arm, "hand": hand},
            "bodies": {
                "post": {"cylinder": [0.03, 0.01], "position": [x, y, z - 0.0055], "fixed": True},
                "mug": {
                    "mesh": mug,
                    "mass": 0.118,
                    "position": [x + AXIS[1], y - AXIS[0], z],
                    "rpy": [0, 0, math.pi / 2],
                },
            },
            "sensors": {"wrist": {"force_torque": "hand/mount"}},
        }
    )
    trial = Trial(sim, sim.robots["arm"], "mug")
    sim.robots["hand"].command(velocity=dict.fromkeys(TORQUES, 1.0), max_effort=TORQUES)
    trial.wait(4.0)
    sim.remove("post")
    trial.wait(0.5)
    return trial.shake({"shoulder_pan": 0.04, "shoulder_lift": -0.03, "wrist_roll": 0.1}, seconds)


if __name__ == "__main__":
    print(grasp(Path(sys.argv[1]), Path(sys.argv[2])))
