"""Keeps the results of slow preparations on disk, by the content of what they were made from."""

import hashlib
import logging
import os
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from contactsim.numerics.compiler import Array, cache_folder, source_digest

Report = Callable[[float | None], None]
"""Takes the share of the work that is done, or None if that is not known."""
_log = logging.getLogger(__name__)


def prepared(label: str, prepare: Callable[..., Sequence[Array]], *inputs: Array) -> list[Array]:
    """`prepare(*inputs, report)`, from the cache if it is there, and else behind a progress bar."""
    key = hashlib.sha256(source_digest(prepare.__module__).encode())
    for array in inputs:
        key.update(array.tobytes())
    path = cache_folder() / "meshes" / f"{key.hexdigest()[:32]}.npz"
    try:
        with path.open("rb") as file:
            return list(np.load(file).values())
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # missing or damaged
        arrays = _with_progress(label, lambda report: prepare(*inputs, report))
    try:
        _save(path, arrays)
    except OSError as error:
        _log.warning("%s will be prepared again at the next start: %s", label, error)
    return list(arrays)


def _with_progress(label: str, work: Callable[[Report], Sequence[Array]]) -> Sequence[Array]:
    """The bar appears at the first report. A log file gets one line in its place."""
    console = Console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns()[:3],
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )

    def report(share: float | None) -> None:
        if not bar.tasks:
            bar.add_task(f"preparing {escape(label)}", total=None if share is None else 1.0)
            bar.start()
            if bar.disable:
                _log.warning("preparing %s; later starts skip this", label)
        bar.update(bar.task_ids[0], completed=share)

    try:
        return work(report)
    finally:
        bar.live.stop()


def _save(path: Path, arrays: Sequence[Array]) -> None:
    """Atomically, since two starts may prepare the same mesh."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        np.savez(file, *arrays)
    os.replace(file.name, path)
