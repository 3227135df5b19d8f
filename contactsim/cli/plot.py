"""`contactsim plot`."""

import re
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from contactsim.cli.figures import save_figure
from contactsim.errors import SceneError
from contactsim.runtime.recording.series import read_bag
from contactsim.runtime.signals import Columns
from contactsim.sensors.message import JOINTS, WRENCH

Line = tuple[str, np.ndarray, np.ndarray]  # its label, times and values
_MOST_LINES = 12  # in a panel: those that vary most


def plot_recording(path: Path, output: Path | None, only: str) -> None:
    """Draw the series that have `only` in their names."""
    panels = {
        title: [line for line in lines if only in line[0]]
        for title, lines in _panels(read_bag(path, {JOINTS.type, WRENCH.type})).items()
    }
    if not (panels := {title: lines for title, lines in panels.items() if lines}):
        reason = (
            f"no line's label has {only!r} in it" if only else "it has no joint or force to draw"
        )
        raise SceneError(f"{path}: {reason}")
    output = output or path.resolve().with_name(f"{path.resolve().name}.png")
    with matplotlib.rc_context({"text.parse_math": False}):
        save_figure(_draw(panels), output)


def _panels(signals: Columns) -> dict[str, list[Line]]:
    sensed, touched, moved, driven = (list[Line]() for _ in range(4))
    for name, (times, values) in signals.items():
        if match := re.fullmatch(r"(?:.*?/)?contacts/(.*)\.force\.([xyz])", name):
            size = np.linalg.norm([signals[name[:-1] + axis].values for axis in "xyz"], axis=0)
            touched += [(match[1], times, size)] * bool(match[2] == "x" and size.any())
        elif match := re.fullmatch(r"(.*)\.force\.([xyz])", name):
            sensed.append((f"{match[1]} {match[2]}".lstrip(), times, values))
        elif match := re.fullmatch(r"(?:(.*)/)?(.*)(?<!\.command)\.(position|effort)", name):
            line = f"{match[1] or ''} {match[2]}".lstrip(), times, values
            (moved if match[3] == "position" else driven).append(line)
    return {
        "sensor force, N": sensed,
        "contact force, N": touched,
        "position, rad or m": moved,
        "effort, N m or N": driven,
    }


def _draw(panels: dict[str, list[Line]]) -> Figure:
    figure = Figure((12, 2.6 * len(panels) + 0.4), layout="constrained")
    axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axis, (title, lines) in zip(axes, panels.items(), strict=True):
        liveliest = np.argsort([-np.ptp(values) for _, _, values in lines])[:_MOST_LINES]
        labels, times, values = zip(*(lines[i] for i in sorted(liveliest)), strict=True)
        drawn = [axis.plot(*line, linewidth=1)[0] for line in zip(times, values, strict=True)]
        more = f"and {len(lines) - len(drawn)} more" if len(lines) > len(drawn) else None
        axis.legend(
            drawn, labels, title=more, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8
        )
        axis.set_ylabel(title)
        axis.grid(alpha=0.3)
    axes[-1].set_xlabel("simulated time, s")
    return figure
