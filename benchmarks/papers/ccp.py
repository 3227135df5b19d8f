"""The experiments of Tasora and Anitescu (2011)."""

import multiprocessing
import resource
import time

import numpy as np

from benchmarks.papers.report import header, panels, row, save
from contactsim import Simulation
from contactsim.cli.comparison import convergence
from contactsim.scene.load import choose_method
from reference import piles
from reference.paper_trials import sliding_gap

BALL = {"mass": 10, "inertia": [10.24] * 3}
SWEEPS = (
    *(f"omega={omega}" for omega in (0.2, 0.5, 1, 1.5, 2)),
    "omega=1,smoothing=0.5",
    "sweep=jacobi,omega=0.2",
    "sweep=jacobi,omega=1",
)


def packing() -> None:
    scene = piles.balls_in_box(np.random.default_rng(0), [1.6] * 220, 20, 0.4, 0.01, **BALL)
    sim, axis = Simulation(scene, method="ccp"), panels(1, 1)
    sim.step(1000)
    problem = piles.cold_problem(sim)
    print(f"\n220 spheres: {len(sim.contacts)} contacts, {sim.stats.penetration:.1e} m of overlap")
    header("Options", "Residual after 200 sweeps, m/s")
    for options in SWEEPS:
        curve = convergence(
            problem, choose_method(sim.scene.solver, f"ccp:{options},max_iterations=200")
        )
        axis.semilogy(curve.iterations, curve.residual, label=options)
        row(options, curve.residual[-1])
    axis.set(xlabel="sweeps", ylabel="residual, m/s", ylim=(1e-4, 10))
    axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axis.figure.set_size_inches(7, 3)
    save(axis.figure, "ccp")


def cost(count: int) -> tuple[int, float, float, float]:
    """Of a bed of touching spheres, ten deep: contacts, s to load, s a step, and MB."""
    across = round((count / 10) ** 0.5)
    places = 3.2 * (np.indices((across, across, 10)).reshape(3, -1).T + 0.5)
    balls = {
        f"ball{i}": {"sphere": 1.6, "position": place, "friction": 0.4, **BALL}
        for i, place in enumerate(places)
    }
    scene = {"timestep": 0.01, "ground": {}, "bodies": balls}
    method = "ccp:max_iterations=20,tolerance=1e-15,warm_start=false"  # so always 20 sweeps
    Simulation(scene | {"bodies": {"ball": balls["ball0"]}}, method=method).step()
    base, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    sim = Simulation(scene, method=method)
    loading = time.process_time() - start
    sim.step(2)
    start = time.process_time()
    sim.step(5)
    stepping = (time.process_time() - start) / 5
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - base) / 1024
    return sim.engine.problem.used[0], loading, stepping, megabytes


def main() -> None:
    header("Spheres", "Contacts", "Loading, s", "A step, ms", "µs a contact", "Memory, MB")
    for count in (1000, 10_240, 100_000):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            contacts, loading, step, megabytes = pool.apply(cost, [count])
        times = f"{loading:.1f}", f"{1e3 * step:.0f}", f"{1e6 * step / contacts:.1f}"
        row(count, contacts, *times, f"{megabytes:.0f}")
    packing()
    header("Friction", "Timestep, s", "Gap / (μ v h)")
    for friction, timestep in ((0.1, 0.001), (0.3, 0.001), (0.3, 0.01)):
        row(friction, str(timestep), f"{sliding_gap('ccp', friction, timestep):.4f}")
