"""`contactsim run`."""

import math
import time
from collections.abc import Iterable

from rich.console import Console
from rich.progress import track

from contactsim.errors import SceneError
from contactsim.simulation import Simulation


def run_scene(scene: str, duration: float, device: str | None) -> None:
    if not 0 <= duration < math.inf:
        raise SceneError(f"--duration must be a number of seconds, not {duration}")
    sim, console = Simulation(scene, device), Console(stderr=True)
    steps, unconverged, start = round(duration / sim.timestep), 0, time.perf_counter()
    quiet = not console.is_terminal
    for _ in track(range(steps), "simulating", console=console, transient=True, disable=quiet):
        sim.step()
        unconverged += not sim.engine.report.converged
    seconds = time.perf_counter() - start

    print(
        f"Simulated {sim.time:g} s in {seconds:.2f} s: real-time factor {sim.time / seconds:.1f}."
    )
    print(f"{unconverged} of {steps} steps did not converge.")
    print(f"{len(sim.contacts)} contacts, penetration {1e3 * sim.stats.penetration:.4f} mm.")
    for name, robot in sim.robots.items():
        print(f"{name}: at {_numbers(robot.link_pose(robot.root_link).position)} m")
        for joint, position in robot.position.items():
            print(f"  {joint}: {_numbers([position])}")
    for name, body in (sim.bodies | sim.soft_bodies).items():
        print(f"{name}: at {_numbers(body.position)} m")
    for name, sensor in sim.sensors.items():
        print(f"{name}: force {_numbers(sensor.force)} N, torque {_numbers(sensor.torque)} N m")


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:z.4f}" for value in values)
