"""Markdown tables."""

import numpy as np

Row = list[tuple[str, str]]  # each cell, after its column's title


def print_table(title: str, rows: list[Row]) -> None:
    """The first row names the columns. Later ones may stop short."""
    titles = [name for name, _ in rows[0]]
    lines = [titles, ["---"] * len(titles), *([cell for _, cell in row] for row in rows)]
    print(f"### {title}\n")
    for line in lines:
        print("|", " | ".join(line + [""] * (len(titles) - len(line))), "|")
    print(flush=True)


def digits(value: float) -> str:
    """Three significant ones, with an exponent only for small numbers."""
    if 0 < abs(value) < 0.01:
        return f"{value:.1e}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def verdict(met: bool) -> str:
    return "met" if met else "missed"
