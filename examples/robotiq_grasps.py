"""A Robotiq 2F-85, mounted on the bundled arm, picks up three scanned objects and shakes them.

python examples/robotiq_grasps.py robotiq_2f_85_gripper.urdf.xacro FOLDER

The xacro is that of ros2_robotiq_gripper. FOLDER holds banana.stl, mug.stl and power_drill.stl of
the YCB Object and Model Set.
"""

import math
import sys
from pathlib import Path

from trial import Outcome, Trial, pointing_down

from contactsim import Simulation
from contactsim.control.arm import ArmKinematics

KNUCKLE = "robotiq_85_left_knuckle_joint"
GRASPS = {  # mass; where the fingertips go, in the mesh's axes; the direction that they close in
    "banana": (0.066, (-0.02, 0.008, 0.004), -0.35),
    "mug": (0.118, (-0.058, 0.017, 0.052), 0.0),  # one finger inside
    "power_drill": (0.895, (-0.012, 0.003, 0.004), 0.0),
}


def grasp(gripper: Path, mesh: Path) -> Outcome:
    mass, (x, y, z), yaw = GRASPS[mesh.stem]
    start = {"shoulder_lift": 0.3, "elbow": 1.4, "wrist_pitch": 1.44}
    arm = {
        "urdf": "package://contactsim/urdf/arm.urdf.xacro",
        "xacro_args": {"gripper": False},
        "joints": {joint: {"position": angle} for joint, angle in start.items()},
    }
    hand = {"urdf": gripper, "mount": "arm/tool0", "joints": {KNUCKLE: {"position": 0}}}
    sim = Simulation(
        {
            "ground": {"friction": 0.5},
            "robots": {"arm": arm, "hand": hand},
            "bodies": {
                "it": {
                    "mesh": mesh,
                    "mass": mass,
                    "position": [0.5 - x, -y, 0.004],
                    "friction": 0.8,
                }
            },
            "sensors": {"wrist": {"force_torque": "hand/mount"}},
        }
    )
    trial = Trial(sim, sim.robots["arm"], "it")
    kinematics = ArmKinematics(trial.arm.urdf, "tool0")
    above, around = (
        kinematics.reach(
            pointing_down([0.5, 0, z + 0.163 + lift], yaw + math.pi), trial.arm.position
        )
        for lift in (0.1, 0)
    )
    trial.move(above)
    trial.move(around)
    sim.robots["hand"].command({KNUCKLE: 0.8}, max_effort={KNUCKLE: 10})  # about 90 N a finger
    trial.wait(2.0)
    trial.move(above)
    return trial.shake({"shoulder_pan": 0.04, "shoulder_lift": -0.03, "wrist_roll": 0.1})


if __name__ == "__main__":
    for name in GRASPS:
        print(f"{name}:", grasp(Path(sys.argv[1]), Path(sys.argv[2], f"{name}.stl")))
