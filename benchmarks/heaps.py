"""The timed scenes without a robot: the heavy stack, the pile and the separate boxes."""

import numpy as np
from scipy.spatial import KDTree

from benchmarks.engine import Engine, Result, Scene, idle, timed
from benchmarks.ours import Ours
from contactsim.numerics.compiler import Array

PILE_DEPTH = "Penetration, m"


def heavy_stack(scene: Scene, engine: Engine) -> Result:
    spans = {"Settling": 0.5, "Resting": 4.5}
    times = {name: timed(engine, idle(scene, seconds)) for name, seconds in spans.items()}
    moves = np.array([engine.position(n) - body["position"] for n, body in scene["bodies"].items()])
    sinking, drift = abs(moves[-1, 2]), np.linalg.norm(moves[:, :2], axis=1).max()
    return Result(times, {"Sinking, m": sinking, "Drift, m": drift}, max(sinking, drift) < 0.25)


def pile(scene: Scene, engine: Engine) -> Result:
    """The fall is the first 3 s. Steps are timed singly, so that reading `stats` is not charged."""
    times, solves = {}, {}
    for name, seconds in {"Falling": 3, "Settled": 0.5}.items():
        spent, stats = [], []
        for step in idle(scene, seconds):
            spent.append(timed(engine, [step]))
            if isinstance(engine, Ours):
                stats.append(engine.sim.stats)
        times[name] = float(np.mean(spent))
        if stats:
            solves[f"{name}: converged, %"] = 100 * np.mean([s.converged for s in stats])
            solves[f"{name}: median residual, m/s"] = np.median([s.residual for s in stats])
    balls = [name for name, body in scene["bodies"].items() if "sphere" in body]
    radius = scene["bodies"][balls[0]]["sphere"]
    depth = _deepest(np.array([engine.position(name) for name in balls]), radius)
    return Result(times, {PILE_DEPTH: depth} | solves, depth < radius)


def separate_boxes(scene: Scene, engine: Engine) -> Result:
    """They fall and tumble in the first 0.5 s, and rest from 2 to 2.5 s."""
    falling = timed(engine, idle(scene, 0.5))
    engine.follow(idle(scene, 1.5))
    before = np.array([engine.position(name) for name in scene["bodies"]])
    resting = timed(engine, idle(scene, 0.5))
    after = np.array([engine.position(name) for name in scene["bodies"]])
    creep = np.linalg.norm(after - before, axis=1).max()
    figures = {"Creep, m": creep, "Penetration, m": engine.penetration()}
    return Result({"Falling": falling, "Resting": resting}, figures, after[:, 2].min() > 0)


def _deepest(centres: Array, radius: float) -> float:
    """Into another ball, the floor or a wall: from the centres, so alike for every engine."""
    apart = KDTree(centres).query(centres, k=2)[0][:, 1].min()
    clearance = min(centres[:, 2].min(), 0.5 - np.abs(centres[:, :2]).max())
    return max(2 * radius - apart, radius - clearance, 0)
