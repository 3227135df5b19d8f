"""Files are written whole or not at all, and archives are read with care."""

import io
import os
import zipfile

import numpy as np
import pytest

from contactsim import SceneError
from contactsim.numerics.npz import read_arrays, write_arrays
from contactsim.support.files import replacing


def test_arrays_come_back_from_exactly_that_path(tmp_path):
    fields = {"file": np.eye(3), "a.b": 2, "name": "würfel", "none": np.zeros((0, 3))}
    write_arrays(tmp_path / "state", fields)
    assert os.listdir(tmp_path) == ["state"]
    np.testing.assert_equal(read_arrays(tmp_path / "state", "a state"), fields)
    np.testing.assert_equal(dict(np.load(tmp_path / "state")), fields)


def test_failed_writing_keeps_the_old_file(tmp_path):
    write_arrays(path := tmp_path / "a.npz", {"a": 1})
    with pytest.raises(ValueError, match="Object arrays"):
        write_arrays(path, {"a": 2, "b": object()})
    assert (read_arrays(path, "it"), os.listdir(tmp_path)) == ({"a": 1}, ["a.npz"])
    with pytest.raises(SceneError, match=r"cannot write .*gone/a.npz: No such file"):
        write_arrays(tmp_path / "gone" / "a.npz", {})


def test_replacing_keeps_links_modes_and_pipes(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to(real)
    with replacing(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SceneError, match="a pipe"):
        write_arrays(tmp_path / "pipe", {})


def declaring(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return header.getvalue()


@pytest.mark.parametrize(
    ("member", "size", "message"),
    [
        (b"words", None, "not a NumPy archive"),
        (declaring((10**14,)), None, "damaged"),
        (declaring((10**14, 0)), None, "more than the limit"),
        (declaring((0,)), 2 * 10**9, "more than the limit of 1,000,000,000 bytes of arrays"),
    ],
    ids=["text", "short", "empty", "large"],
)
def test_faulty_archive_is_refused_before_it_is_unpacked(tmp_path, member, size, message):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("a.npy", member)
        archive.infolist()[0].file_size = size or len(member)
    with pytest.raises(SceneError, match=f"a.npz: cannot be read as a state: .*{message}"):
        read_arrays(tmp_path / "a.npz", "a state")
