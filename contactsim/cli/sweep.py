"""`contactsim sweep`."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from contactsim.sweep import Results, sweep
from contactsim.sweep.grid import read_axes
from contactsim.sweep.table import cell

_MOST_ROWS = 200  # that are printed


def run_sweep(
    scene: str, function: str, vary: list[str], output: Path, workers: int | None, ray: str | None
) -> bool:
    """Whether every point succeeded."""
    axes = read_axes(vary)
    try:
        with _progress() as show:
            results = sweep(
                scene, function, axes, output=output, workers=workers, ray=ray, progress=show
            )
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)
    _print_table(results)
    reused, failed = sum(row.reused for row in results.rows), len(results.failed)
    print(f"Wrote {output}: {len(results.rows)} points, {reused} reused, {failed} failed")
    return not failed


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and lines in a log."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total: print(f"{done}/{total} points", file=sys.stderr)
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("sweep", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _print_table(results: Results) -> None:
    records = results.records()
    names = [name for name in records[0] if name != "error" or results.failed]
    lines = [names, *([_short(record[name]) for name in names] for record in records[:_MOST_ROWS])]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    if len(records) > _MOST_ROWS:
        print(f"and {len(records) - _MOST_ROWS} more rows")


def _short(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else cell(value)
    return text if text.isprintable() else repr(text)
