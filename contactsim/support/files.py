"""Checks a user's file before it is read, and writes one whole or not at all."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from contactsim.errors import SceneError
from contactsim.support.limits import Limit


def user_path(name: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a user who does not exist."""
    return Path(os.path.expanduser(name))


def check_file(path: Path, limit: Limit) -> int:
    """Its size. A pipe or a device is refused, since reading it may never end."""
    try:
        status = path.stat()
    except OSError as error:
        raise SceneError(error.strerror) from None
    except ValueError:
        raise SceneError("its name has a character that no file's can") from None
    if not stat.S_ISREG(status.st_mode):
        raise SceneError("it is a folder, a pipe or a device, and not a file")
    limit.check(status.st_size)
    return status.st_size


def read_bytes(path: Path, limit: Limit) -> bytes:
    """A whole file, which must be within a limit."""
    check_file(path, limit)
    try:
        return path.read_bytes()
    except OSError as error:
        raise SceneError(error.strerror) from None


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors in writing a path into a `SceneError`."""
    try:
        yield
    except OSError as error:
        raise SceneError(f"cannot write {path}: {error.strerror or error}") from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, with the same suffix. It takes the file's place once it is whole."""
    with writing(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise OSError("it is a folder, a pipe or a device")
        draft = target.with_name(f".draft-{os.urandom(6).hex()}{path.suffix}")
        try:
            yield draft
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
