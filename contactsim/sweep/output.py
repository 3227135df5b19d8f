"""The CSV file and its journal. Only a table that the journal knows is ever replaced."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from contactsim.errors import SceneError, within
from contactsim.support.files import replacing, writing
from contactsim.sweep.digests import digest
from contactsim.sweep.journal import Journal, journal_path
from contactsim.sweep.table import Results


@contextlib.contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """That of a sweep which writes this table."""
    if os.path.isdir(output):
        raise SceneError(f"cannot write {output}: it is a folder")
    path = journal_path(output)
    if not os.path.exists(path):
        _check_ours(output, set())
    elif not path.is_file():
        raise SceneError(f"cannot write {path}: it is a folder, a pipe or a device")
    with writing(path):
        file = path.open("a+b")
    with file:
        with within(path):
            journal = Journal(file)
        _check_ours(output, journal.tables)
        yield journal


def write_table(output: Path, journal: Journal, results: Results) -> None:
    """As CSV. A file that this sweep did not write is never replaced."""
    content = results.csv().encode(errors="backslashreplace")
    _check_ours(output, journal.tables)
    with replacing(output) as draft:
        journal.add_table(digest(content))
        draft.write_bytes(content)


def _check_ours(output: Path, tables: set[str]) -> None:
    with writing(output):
        if output.exists() and not (output.is_file() and digest(output.read_bytes()) in tables):
            raise SceneError(
                f"{output} exists, and is not as this sweep left it; "
                "move it, or choose another output"
            )
