"""Humanoids that fall and thrash under random torques."""

from typing import NamedTuple

import numpy as np

from reference.scenes import DATA

FIGURE = {"urdf": DATA / "humanoid.urdf.xacro", "base": "free", "position": [0, 0, 1]}
SCENE = {"timestep": 0.005, "ground": {"friction": 1}, "robots": {"figure": FIGURE}}
HELD = 10  # steps, for which each draw of torques lasts


class Extremes(NamedTuple):
    lowest: float  # m, of a pelvis
    highest: float
    speed: float  # m/s, of a pelvis
    joint_speed: float  # rad/s
    past_limit: float  # rad

    @property
    def sound(self):
        return (
            self.lowest > 0.07 and self.highest < 2 and self.speed < 10 and self.past_limit < 0.02
        )


def thrash(batch, steps):
    """Each torque is drawn evenly from all that its joint can give."""
    figure, random, seen = batch.robots["figure"], np.random.default_rng(0), []
    lower, upper, _, effort = np.transpose([figure.limits[joint] for joint in figure.joints])
    for _ in range(steps // HELD):
        figure.command(effort=random.uniform(-effort, effort, (len(batch), len(effort))))
        batch.step(HELD)
        heights, angles = figure.link_pose("pelvis").position[:, 2], figure.position
        speeds = np.linalg.norm(figure.link_velocity("pelvis")[0], axis=1)
        measures = (
            -heights,
            heights,
            speeds,
            np.abs(figure.velocity),
            [lower - angles, angles - upper],
        )
        seen.append([np.max(measure) for measure in measures])
    depth, *rest = np.max(seen, axis=0)
    return Extremes(-depth, *rest)
