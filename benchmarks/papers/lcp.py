"""The experiments of Anitescu and Hart. Their plane bodies are solid ones, kept in a plane."""

import tempfile
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.papers.report import header, panels, row, save
from contactsim import Simulation
from reference import piles
from reference.paper_trials import pendulum_drift

_BALLS = 48  # beside the large one
_SHAKES = 200


def step_in_plane(sim: Simulation) -> None:
    """Rounding would else let the bodies topple out of y = 0."""
    sim.step()
    state = sim.engine.state
    state.poses[:, 1] = state.velocity[::2, 1] = state.velocity[1::2, ::2] = 0
    sim.engine.locate()


def depths(scene: dict, method: str, seconds: float) -> list[float]:
    sim, result = Simulation(scene, method=method), []
    while sim.time < seconds:
        step_in_plane(sim)
        result.append(sim.stats.penetration)
    return result


def ellipse(method: str) -> list[float]:
    """With axes of 4 and 8 m, dropped from 8 m at 3 rad/s."""
    with tempfile.TemporaryDirectory() as folder:
        prism = trimesh.creation.cylinder(1, 1, sections=128).apply_scale([4, 2, 4])
        prism.export(path := Path(folder) / "ellipse.obj")
        body = {"mesh": path, "position": [0, 0, 8], "rpy": [np.pi / 2, 0, 0], "friction": 0.3}
        bodies = {"ellipse": body | {"angular_velocity": [0, 3, 0]}}
        return depths({"timestep": 0.05, "ground": {}, "bodies": bodies}, method, 10)


def cannonballs(method: str) -> list[float]:
    """21 of radius 3 m, stacked in a triangle that falls apart."""
    places = [(6 * i + 3 * k, 0, 3 + 27**0.5 * k) for k in range(6) for i in range(6 - k)]
    balls = {
        f"ball{i}": {"sphere": 3, "mass": 1, "position": place, "friction": 0.15}
        for i, place in enumerate(places)
    }
    return depths({"timestep": 0.05, "ground": {}, "bodies": balls}, f"{method},directions=4", 10)


def brazil_nut(seed: int) -> list[float]:
    """The share of the small balls that are below the large one, after each shake of 1 s."""
    rng, small = np.random.default_rng(seed), {"friction": 0.5, "restitution": 0.5}
    bodies = {"nut": {"sphere": 2.2, "position": [0, 0, 2.2], **small}}
    for i in range(_BALLS):
        place = [2.4 * (i % 6 - 2.5) + rng.uniform(-0.2, 0.2), 0, 5.6 + 2.2 * (i // 6)]
        bodies[f"ball{i}"] = {"sphere": rng.uniform(0.8, 1), "position": place, **small}
    bodies |= piles.walls(15, 100, friction=0.5)
    scene = {"timestep": 0.1, "ground": {}, "bodies": bodies}
    sim, shares = Simulation(scene, method="lcp:convex=true,directions=4"), []
    moving = [body for body in sim.bodies.values() if not body.fixed]
    for _ in range(_SHAKES):
        for k in range(10):  # seen from the box, its shaking at 3 g changes gravity
            sim.engine.state.velocity[::2, 2] += 3 * 9.81 * 0.1 * np.sin(2 * np.pi * k / 10)
            sim.engine.locate()
            step_in_plane(sim)
        shares.append(np.mean([b.position[2] < moving[0].position[2] for b in moving[1:]]))
    return shares


def main() -> None:
    axes = panels(1, 4)
    header("Mean error, m", "Unstabilised", "Stabilised")
    for axis, trial in zip(axes, (pendulum_drift, ellipse, cannonballs), strict=False):
        curves = {on: np.array(trial(f"lcp:stabilise={on}")) for on in ("false", "true")}
        for on, curve in curves.items():
            axis.semilogy(curve.clip(1e-12), label=f"stabilise={on}")
        axis.set(title=trial.__name__.partition("_")[0], xlabel="steps", ylabel="error, m")
        row(axis.get_title(), *(curve.mean() for curve in curves.values()))
    axes[0].legend(loc="lower right")
    for seed in range(2):
        axes[3].plot(shares := brazil_nut(seed))
        print(
            f"Brazil nut: above {shares[0]:.0%} of the rest at first, and {shares[-1]:.0%} at last"
        )
    axes[3].set(title="Brazil nut", xlabel="shakes", ylabel="share of the rest below it")
    save(axes[0].figure, "lcp")
