"""`contactsim grasps`."""

from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from contactsim.cli.figures import save_figure
from contactsim.cli.sweep import print_records, resumable
from contactsim.errors import SceneError
from contactsim.grasps import Grasp, Ranking, rank_grasps
from contactsim.scene.description import transformed

_MOST_ROWS = 10  # that are printed
_TITLES = {
    "number": "grasp",
    "reoriented": "reoriented",
    "grip": "grip, N",
    "least_grip": "least, N",
    "shake": "shake, m/s²",
    "twist": "twist, rad/s²",
    "peak_stress": "stress, Pa",
    "peak_strain": "strain",
}


def run_grasps(close: list[str] | None, output: Path, **options: Any) -> bool:
    """Whether every grasp could be tested."""
    closing = dict(map(_effort, close or []))
    with resumable("grasps") as show:
        ranking = rank_grasps(**options, close=closing, output=output, progress=show)
    efforts = ", ".join(f"{name}={effort:g}" for name, effort in ranking.closing.items())
    held = [grasp for grasp in ranking.grasps if grasp.picked_up]
    print(f"With {efforts}, {len(held)} of {len(ranking.grasps)} grasps pick it up.")
    if held:
        keys = [key for key in _TITLES if getattr(held[0], key) is not None]
        best = [{_TITLES[k]: getattr(grasp, k) for k in keys} for grasp in held[:_MOST_ROWS]]
        print_records(best, digits=3)
    failed = [grasp for grasp in ranking.grasps if grasp.error]
    for grasp in failed[:_MOST_ROWS]:
        print(f"Grasp {grasp.number} could not be tested: {grasp.error}")
    ranking.save(output / "ranked.csv")
    print(f"Wrote {output / 'ranked.csv'}, with the poses of {ranking.tool}")
    save_figure(_draw(ranking, held), output / "ranked.png")
    return not failed


def _effort(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name.strip(), float(number)
    except ValueError:
        raise SceneError(f"--close takes NAME=EFFORT, not {text!r}") from None


def _draw(ranking: Ranking, held: list[Grasp]) -> Figure:
    """The two best and the worst, and what each that holds costs and gives."""
    figure = Figure((12, 3.4), layout="constrained")
    grasps = ranking.grasps
    for place, rank in enumerate(sorted({0, min(1, len(grasps) - 1), len(grasps) - 1}), 1):
        axis = figure.add_subplot(1, 4, place, projection="3d")
        _draw_grasp(axis, ranking, grasps[rank])
        axis.set_title(f"rank {rank + 1}: grasp {grasps[rank].number}")
    axis = figure.add_subplot(1, 4, 4, xlabel="least grip that holds, N", ylabel=_TITLES["shake"])
    key = "peak_stress" if held and held[0].peak_stress is not None else "twist"
    x, y, colour = ([getattr(grasp, k) for grasp in held] for k in ("least_grip", "shake", key))
    figure.colorbar(axis.scatter(x, y, c=colour), label=_TITLES[key])
    return figure


def _draw_grasp(axis: Any, ranking: Ranking, grasp: Grasp) -> None:
    pose = pin.XYZQUATToSE3(grasp.pose)
    hand = [shape[ConvexHull(shape, qhull_options="QJ").simplices] for shape in ranking.hand]
    parts = ranking.surface.triangles, transformed(pose, np.vstack(hand))
    for triangles, colour in zip(parts, ("tomato", (0.6, 0.6, 0.65, 0.3)), strict=True):
        corners = np.arange(3 * len(triangles)).reshape(-1, 3)
        axis.plot_trisurf(*triangles.reshape(-1, 3).T, triangles=corners, color=colour)
    axis.set_aspect("equal")
    axis.set_axis_off()
