"""The two blocks of Drumwright (2008), with its gains."""

import numpy as np

from benchmarks.papers.report import header, panels, row, save
from reference.paper_trials import PENALTIES, penetrating_block, perturbed_block


def main() -> None:
    axes = panels(2, 2)
    header("Block", "Method", "Mean penetration, m", "Mean kinetic energy, J")
    for column, trial in zip(axes.T, (penetrating_block, perturbed_block), strict=True):
        name = trial.__name__.partition("_")[0]
        others = {"lcp": "lcp"} if trial is perturbed_block else {}
        for label, method in (PENALTIES | others).items():
            figures = np.transpose(trial(method))
            for axis, values in zip(column, figures, strict=True):
                axis.semilogy(values.clip(1e-12), label=label, linewidth=1)
            row(name, label, *figures.mean(axis=1))
        column[0].set(title=f"{name} block", ylabel="penetration, m")
        column[1].set(xlabel="steps", ylabel="kinetic energy, J")
    axes[0, 1].legend()
    save(axes[0, 0].figure, "penalty")
