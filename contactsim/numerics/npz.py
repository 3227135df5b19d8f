"""Named arrays in a NumPy archive. No Python object is ever written to one, or read from one."""

import math
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from contactsim.errors import SceneError, within
from contactsim.support.files import check_file, replacing
from contactsim.support.limits import ARRAY_BYTES

_Array = np.ndarray[Any, Any]


def write_arrays(path: str | os.PathLike[str], fields: Mapping[str, Any]) -> None:
    """To exactly this path, which keeps what it had if the writing fails."""
    arrays = {name: np.asarray(value) for name, value in fields.items()}
    with within(f"cannot write {path}"):
        ARRAY_BYTES.check(sum(array.nbytes for array in arrays.values()))
    with (
        replacing(Path(path)) as draft,
        zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_arrays(path: str | os.PathLike[str], what: str) -> dict[str, _Array]:
    """`what` is what the file should be, as in "a saved problem"."""
    with within(f"{path}: cannot be read as {what}"):
        check_file(Path(path), ARRAY_BYTES)
        try:
            with zipfile.ZipFile(path) as archive:
                ARRAY_BYTES.check(sum(member.file_size for member in archive.infolist()))
                return {
                    member.filename.removesuffix(".npy"): _read_member(archive, member)
                    for member in archive.infolist()
                }
        except SceneError:
            raise
        except PermissionError as error:
            raise SceneError(error.strerror) from None
        except Exception:  # zipfile, zlib and NumPy's parser each have errors of their own
            raise SceneError("it is not a NumPy archive of numbers, or it is damaged") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> _Array:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("zipfile unpacks the other kinds with no bound on their size")
    with archive.open(member) as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    ARRAY_BYTES.check(math.prod(filter(None, array.shape)))  # an empty one can be of any length
    return array
