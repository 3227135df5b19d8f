"""The CSV file and its journal. Only a table that the journal knows is ever replaced."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from contactsim.errors import SceneError, within
from contactsim.sweep.digests import digest
from contactsim.sweep.journal import Journal, journal_path
from contactsim.sweep.table import Results


@contextlib.contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    if output.is_dir():
        raise SceneError(f"cannot write {output}: it is a folder")
    path = journal_path(output)
    if not path.exists():
        _check_ours(output, set())
    with _writing(path):
        file = path.open("a+b")
    with file:
        with within(path):
            journal = Journal(file)
        _check_ours(output, journal.tables)
        yield journal


def write_table(output: Path, journal: Journal, results: Results) -> None:
    content = results.csv().encode(errors="backslashreplace")
    draft = output.with_name(f".{output.name}.{os.urandom(4).hex()}")
    _check_ours(output, journal.tables)
    with _writing(output):
        journal.add_table(digest(content))
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(output)
        finally:
            draft.unlink(missing_ok=True)


def _check_ours(output: Path, tables: set[str]) -> None:
    with _writing(output):
        if output.exists() and not (output.is_file() and digest(output.read_bytes()) in tables):
            raise SceneError(
                f"{output} exists, and is not as this sweep left it; "
                "move it, or choose another output"
            )


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SceneError(f"cannot write {path}: {error.strerror}") from None
