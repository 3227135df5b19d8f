"""Which grip forces hold the tomato without bruising it, as its skin gets more slippery?

Run this file for a map, or give it to `contactsim sweep` as docs/sweeps.md does.
"""

from collections.abc import Iterator

import numpy as np

from contactsim import Simulation
from contactsim.control.arm import ArmKinematics
from contactsim.control.trajectory import minimum_jerk
from contactsim.sweep import sweep

BRUISING_STRESS = 15e3  # Pa, von Mises. An illustration: measure your own fruit's.
MOST_SLIP = 0.005  # m
NEARLY_TOUCHING = 0.031  # m, a finger from the middle
LIFT = np.array([0, 0, 0.05])  # m
FRICTION = "soft_bodies.tomato.friction"


def grip(sim: Simulation, force: float) -> dict[str, float | str]:
    """Squeeze with `force` newtons a finger, lift, and hold."""
    tomato = sim.soft_bodies["tomato"]
    start = tomato.position
    stress = max(tomato.peak_stress for _ in _pick_up(sim, force))
    rise = tomato.position[2] - start[2]
    dropped = rise < LIFT[2] - MOST_SLIP
    verdict = "bruised" if stress > BRUISING_STRESS else "dropped" if dropped else "held"
    return {"verdict": verdict, "rise_mm": 1e3 * rise, "peak_stress_kPa": stress / 1e3}


def _pick_up(sim: Simulation, force: float) -> Iterator[None]:
    """Yields after each step from the squeeze on."""
    arm = sim.robots["arm"]
    kinematics = ArmKinematics(arm.urdf, "grasp_point")
    target, grasp = kinematics.tool_pose(arm.position), sim.soft_bodies["tomato"].position

    def reach(position: np.ndarray) -> None:
        target.translation = position
        arm.command(position=kinematics.reach(target, arm.position))

    home = target.translation.copy()
    for goal in (grasp + 3 * LIFT, grasp):
        for share in _ramp(sim, 0.6):
            reach(home + share * (goal - home))
        home = goal
    for _ in _ramp(sim, 0.4):
        arm.command(position={"gripper": NEARLY_TOUCHING})
    for share in _ramp(sim, 0.8):
        arm.command(effort={"gripper": -2 * force * share})  # one drive pushes both fingers
        yield
    for share in _ramp(sim, 0.8):
        reach(grasp + share * LIFT)
        yield
    for _ in _ramp(sim, 0.4):
        yield


def _ramp(sim: Simulation, seconds: float) -> Iterator[float]:
    """Rises smoothly to 1, with a step after each value."""
    steps = round(seconds / sim.timestep)
    for step in range(steps):
        yield minimum_jerk((step + 1) / steps)
        sim.step()


if __name__ == "__main__":
    frictions, forces = [0.2, 0.4, 0.75], [0.5, 1, 2, 4, 8, 16]
    rows = iter(sweep("tomato", grip, {FRICTION: frictions, "force": forces}).rows)
    print("friction", *(f"{force:>6} N" for force in forces))
    for friction in frictions:
        print(
            f"{friction:<8}", *(f"{next(rows).values.get('verdict', 'failed'):>8}" for _ in forces)
        )
