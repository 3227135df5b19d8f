"""Tables and figures."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

FOLDER = Path(__file__).parents[2] / "docs" / "papers"


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    print("|", *(f"{c:.2g} |" if isinstance(c, float) else f"{c} |" for c in cells), flush=True)


def panels(rows: int, columns: int) -> Iterable:
    return Figure((3.6 * columns, 2.7 * rows), layout="constrained").subplots(rows, columns)


def save(figure: Figure, name: str) -> None:
    for axis in figure.axes:
        axis.grid(alpha=0.3)
    FOLDER.mkdir(exist_ok=True)
    figure.savefig(FOLDER / f"{name}.png", dpi=80)
