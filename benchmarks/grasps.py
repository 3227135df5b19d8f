"""The timed grasps: their commands, phase by phase, and how well the object was held."""

import numpy as np

from benchmarks.engine import Engine, Result, Scene, Steps, timed, timestep
from reference import scenes

DROPPED = 0.03  # m from between the fingers
PANDA_LIFT = np.array([0, -0.1, 0, 0.2, 0, -0.3, 0])  # rad: about 0.1 m up, with the hand level


def pinch(scene: Scene, engine: Engine) -> Result:
    """The hand shakes as it holds. Slip is from 0.5 to 21.5 s."""
    spans = {"Closing": (0, 0.5), "Lifting": (0.5, 1.5), "Holding": (1.5, 21.5)}
    phases = {name: scenes.plan(*span, timestep(scene), 5) for name, span in spans.items()}
    return _grasp(engine, phases, slip_after="Closing")


def soft_pinch(scene: Scene, engine: Engine, until: float = 7) -> Result:
    """The hand shakes as it holds. Slip is from 2 s on."""
    spans = {"Closing": (0, 0.5), "Lifting": (0.5, 2), "Holding": (2, until)}
    phases = {
        name: scenes.plan(*span, timestep(scene), scenes.soft_squeeze)
        for name, span in spans.items()
    }
    return _grasp(engine, phases, slip_after="Lifting")


def panda(scene: Scene, engine: Engine) -> Result:
    """The arm holds still from 0.5 to 5.5 s, which slip is taken over, and then lifts for 1 s."""
    second, pose = round(1 / timestep(scene)), np.array([*scenes.PANDA_POSE.values()])
    rise = (1 - np.cos(np.linspace(0, np.pi, second))) / 2
    shares = {"Closing": np.zeros(second // 2), "Holding": np.zeros(5 * second), "Lifting": rise}
    phases = {
        name: [[*angles, 5.0] for angles in (pose + np.outer(share, PANDA_LIFT)).tolist()]
        for name, share in shares.items()
    }
    return _grasp(engine, phases, slip_after="Closing")


def _grasp(engine: Engine, phases: dict[str, Steps], slip_after: str) -> Result:
    times, offsets, depths = {}, {}, {}
    for name, steps in phases.items():
        times[name] = timed(engine, steps)
        offsets[name], depths[name] = engine.offset(), engine.penetration()
    slip = float(np.linalg.norm(offsets["Holding"] - offsets[slip_after]))
    shift = np.linalg.norm([*offsets.values()], axis=1).max()  # with what was lost in closing
    figures = {"Slip, m": slip, "Off centre, m": shift, "Penetration, m": depths["Holding"]}
    return Result(times, figures, shift < DROPPED)
