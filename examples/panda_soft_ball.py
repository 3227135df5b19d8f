"""A Franka Panda picks up a soft ball and shakes it.

python examples/panda_soft_ball.py panda.urdf

The URDF is that of example-robot-data, or any other with the same names.
"""

import sys
from pathlib import Path

from trial import Outcome, Trial, pointing_down

from contactsim import Simulation
from contactsim.control.arm import ArmKinematics

FINGER = "panda_finger_joint1"
START = {"panda_joint2": 0.1, "panda_joint4": -2.2, "panda_joint6": 2.3, "panda_joint7": 0.785}


def grasp(panda: Path, seconds: float = 10.0) -> Outcome:
    joints = {joint: {"position": value} for joint, value in (START | {FINGER: 0.04}).items()}
    ball = {"sphere": 0.025, "position": [0.5, 0, 0.025], "friction": 0.75, "damping": 0.01}
    sim = Simulation(
        {
            "timestep": 0.005,
            "ground": {},
            "robots": {"panda": {"urdf": panda, "joints": joints}},
            "soft_bodies": {"ball": ball},
            "sensors": {"wrist": {"force_torque": "panda/panda_joint8"}},
        }
    )
    trial = Trial(sim, sim.robots["panda"], "ball")
    kinematics = ArmKinematics(trial.arm.urdf, "panda_hand_tcp")
    above, around = (
        kinematics.reach(pointing_down([0.5, 0, height]), trial.arm.position)
        for height in (0.12, 0.025)
    )
    trial.move(above)
    trial.move(around)
    trial.arm.command(velocity={FINGER: -0.05}, max_effort={FINGER: 8})  # 4 N a finger
    trial.wait(1.0)
    trial.move(above)
    return trial.shake({"panda_joint1": 0.04, "panda_joint2": -0.03}, seconds)


if __name__ == "__main__":
    print(grasp(Path(sys.argv[1])))
