"""The finished points of a sweep, a line of JSON each, in a file beside its table.

{"format": "contactsim sweep", "version": 1}
{"job": DIGEST, "point": {...}, "values": {...}}    a point that succeeded
{"table": DIGEST}                                   a CSV that the sweep wrote, and may replace
"""

import fcntl
import json
import os
from pathlib import Path
from typing import Any, BinaryIO

from contactsim.errors import SceneError
from contactsim.sweep.grid import Point
from contactsim.sweep.job import Value

FORMAT, VERSION = "contactsim sweep", 1
_HEADER = {"format": FORMAT, "version": VERSION}


def journal_path(output: Path) -> Path:
    """That of the journal beside a sweep's table."""
    return output.with_name(f"{output.name}.journal")


class Journal:
    """On a file opened with "a+b", which it locks."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.finished: dict[str, dict[str, Value]] = {}
        self.tables: set[str] = set()
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SceneError("another sweep is writing it") from None
        file.seek(0)
        self._read(file.read())

    def add_point(self, job: str, point: Point, values: dict[str, Value]) -> None:
        """Record a finished point."""
        self._append({"job": job, "point": point, "values": values})

    def add_table(self, table: str) -> None:
        """Record the digest of a table that was written."""
        self._append({"table": table})

    def _read(self, content: bytes) -> None:
        """A last line that is not whole was torn by a kill, and is dropped."""
        ending = b"\n" if isinstance(_parse(content.rpartition(b"\n")[2]), dict) else b""
        *lines, torn = (content + ending).split(b"\n")
        if lines or not _line(_HEADER).startswith(torn):
            _check_header(lines[0] if lines else b"")
        for number, line in enumerate(lines[1:], 2):
            match _parse(line):
                case {"job": str(job), "values": dict(values)}:
                    self.finished[job] = values
                case {"table": str(table)}:
                    self.tables.add(table)
                case _ if line.strip():
                    raise SceneError(f"line {number} is damaged; delete it to go on")
        self._file.truncate(len(content) - len(torn))
        self._file.write(ending)
        if not lines:
            self._append(_HEADER)

    def _append(self, record: dict[str, Any]) -> None:
        self._file.write(_line(record))
        self._file.flush()
        os.fsync(self._file.fileno())


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record).encode() + b"\n"


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (RecursionError, ValueError):
        return None


def _check_header(line: bytes) -> None:
    header = _parse(line)
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise SceneError("it is not a sweep's journal; move it, or choose another output")
    if header.get("version") != VERSION:
        raise SceneError(
            f"it has version {header.get('version')!r}; this contactsim reads {VERSION}"
        )
