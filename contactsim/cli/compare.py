"""`contactsim compare`."""

import contextlib
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import track

from contactsim.cli.comparison import Curve, Trial, convergence
from contactsim.cli.figures import check_output, save_figure
from contactsim.cli.run import check_duration, count_steps
from contactsim.errors import SceneError, SimulationError
from contactsim.scene.load import load_scene
from contactsim.simulation import Simulation
from contactsim.solvers.methods import METHODS

_COLUMNS = "penetration, mm", "slip, mm", "residual, m/s", "unconverged", "iterations", "ms a step"
_FLOOR = 1e-16  # what a logarithmic axis shows zero as


def compare_methods(
    scene: str, methods: list[str], duration: float | None, output: Path | None
) -> None:
    """With no methods given, all that can take the scene."""
    loaded, console = load_scene(scene), Console(stderr=True)
    output = output or Path(f"{Path(scene).name.partition('.')[0]}_methods.png")
    check_output(output)
    check_duration(duration)
    trials: dict[str, Trial] = {}
    methods = [name for text in methods for name in ([text] if ":" in text else text.split(","))]
    for method in methods or METHODS:
        try:
            trials[method] = Trial(Simulation(loaded, "cpu", method))
        except SceneError as error:
            if methods or not trials:
                raise
            print(f"Left out: {error}")
    width = max(map(len, ["method", *trials]))
    print("method".ljust(width), *_COLUMNS, sep="  ")
    for method, trial in trials.items():
        steps = range(max(count_steps(trial.sim, duration), 1))
        quiet = not console.is_terminal
        for _ in track(steps, method, console=console, transient=True, disable=quiet):
            if not trial.failure:
                trial.step()
        print(method.ljust(width), _summary(trial), sep="  ", flush=True)
    print("Penetration, slip and residual are the largest; iterations and time are means.")
    save_figure(_draw(trials, _curves(trials)), output)


def _summary(trial: Trial) -> str:
    if trial.failure:
        return f"stopped: {trial.failure}"
    steps = trial.steps
    cells = (
        f"{1e3 * steps['penetration'].max():.4g}",
        f"{1e3 * steps['slip'].max():.4g}",
        f"{steps['residual'].max():.1e}",
        f"{(~steps['converged']).sum()}/{len(steps)}",
        f"{steps['iterations'].mean():.1f}",
        f"{1e3 * steps['seconds'].mean():.3f}",
    )
    return "  ".join(cell.rjust(len(title)) for cell, title in zip(cells, _COLUMNS, strict=True))


def _curves(trials: dict[str, Trial]) -> dict[str, Curve]:
    """All on one problem, from the first method's run."""
    curves, problem = {}, next(iter(trials.values())).busiest
    for method, trial in trials.items():
        with contextlib.suppress(SimulationError):  # too large for a dense method
            if problem is not None:
                curves[method] = convergence(problem, trial.sim.scene.solver)
    return curves


def _draw(trials: dict[str, Trial], curves: dict[str, Curve]) -> Figure:
    figure = Figure((12, 7), layout="constrained")
    grid = figure.add_gridspec(2)
    over_time, one_step = (figure.add_subfigure(grid[k]) for k in range(2))
    over_time.suptitle("The run")
    one_step.suptitle("Its busiest step, solved from zero; each method's own residual")
    panels, (by_count, by_time) = over_time.subplots(1, 3), one_step.subplots(1, 2)
    for k, (method, trial) in enumerate(trials.items()):
        steps, colour = trial.steps, f"C{k}"
        for axis, name in zip(panels, ("penetration", "slip", "residual"), strict=True):
            axis.semilogy(steps["time"], steps[name].clip(_FLOOR), colour, linewidth=1)
            axis.set(xlabel="simulated time, s", ylabel=f"{name}, m" + "/s" * (name == "residual"))
        iterations, seconds, residual = curves.get(method, np.zeros((3, 0)))
        by_count.loglog(iterations.clip(1), residual.clip(_FLOOR), f"{colour}.-")
        by_time.loglog(1e3 * seconds, residual.clip(_FLOOR), f"{colour}.", label=method)
    by_count.set(xlabel="iterations", ylabel="residual, m/s")
    by_time.set(xlabel="time, ms")
    by_time.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    for axis in figure.axes:
        axis.grid(alpha=0.3)
    return figure
