"""The cache of kernels and meshes: damaged, unwritable, and shared."""

import importlib.util
import logging
import os
import pwd
import subprocess
import sys
import threading
from typing import NamedTuple

import numba
import numpy as np
import pytest

from contactsim.numerics import cache
from contactsim.numerics.compiler import Kernel, compiled, implement, inlined
from contactsim.scene.meshes.cache import prepared

DAMAGES = {
    "emptied": lambda stored: b"",
    "cut short": lambda stored: stored[: len(stored) // 2],
    "overwritten": lambda stored: np.random.default_rng(0).bytes(len(stored)),
    "one bit flipped": lambda stored: stored[:-99] + bytes([stored[-99] ^ 1]) + stored[-98:],
}
TABLE = np.arange(10.0**6)  # Numba copies a small array into the code, and points at a large one
USERS_KERNEL = """
from contactsim.numerics.compiler import Kernel, compiled

@compiled
def item(numbers, index):
    return numbers[index] + {offset}

def pick(numbers, index, out):
    out[0] = item(numbers, index)

PICK = Kernel(pick)
"""


@compiled
def twice(number):
    return 2 * number


def double(numbers):
    numbers[0] = twice(numbers[0])


def look_up(out):
    out[0] = TABLE[len(out)]


def subtract(pair, out):
    out[0] = pair.left - pair.right


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_said", set())
    return tmp_path / "cache" / "contactsim"


@pytest.fixture
def start(caplog):
    """Uses a kernel as a new process would, and tells whether it had to be compiled."""

    def compiles():
        before, numbers = caplog.text.count("compiling double"), np.array([21.0])
        with caplog.at_level(logging.WARNING, "contactsim"):
            Kernel(double)(numbers)
        assert numbers[0] == 42
        return caplog.text.count("compiling double") > before

    return compiles


def test_a_function_is_compiled_once_whether_its_callers_are_inlined_or_not():
    def halved(number): ...

    asked, numbers = [], np.ones(1)
    implement(halved, lambda kind: asked.append(kind) or (lambda number: number / 2))
    near, far = inlined(lambda x: halved(x)), compiled(lambda x: halved(x))
    Kernel(lambda x: near(x[0]) == far(x[0]))(numbers)
    assert asked == [numba.float64]


def damage(folder, how):
    for path in folder.glob("*/*"):
        path.write_bytes(DAMAGES[how](path.read_bytes() or bytes(100)))


@pytest.mark.parametrize("how", DAMAGES)
def test_a_damaged_kernel_is_compiled_again_and_replaced(start, folder, how):
    assert [start(), start()] == [True, False]
    damage(folder, how)
    assert [start(), start()] == [True, False]


@pytest.mark.parametrize("how", DAMAGES)
def test_a_mesh_is_cached_by_content_and_survives_damage(folder, how):
    calls = []

    def negate(numbers, report):
        calls.append(report(0.5))
        return [-numbers]

    ones = np.ones(6, int)
    for numbers in (ones, ones.copy(), 2 * ones, ones.reshape(2, 3), ones.view(float)):
        assert np.array_equal(prepared("numbers", negate, numbers)[0], -numbers)
    assert len(calls) == 4
    damage(folder, how)
    assert prepared("numbers", negate, ones)[0].tolist() == [-1] * 6 and len(calls) == 5


def no_home(monkeypatch, folder):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)


def file_in_the_way(monkeypatch, folder):
    folder.parent.touch()


@pytest.mark.parametrize("spoil", [no_home, file_in_the_way])
def test_a_cache_that_cannot_be_written_costs_one_warning(
    start, folder, monkeypatch, caplog, spoil
):
    spoil(monkeypatch, folder)
    assert start() and start()
    assert prepared("numbers", lambda numbers, _: [-numbers], np.ones(1))[0] == -1
    assert caplog.text.count("XDG_CACHE_HOME") == 1


def test_of_two_starts_at_once_one_works_and_the_other_waits(caplog):
    results = []
    other = threading.Thread(target=lambda: results.append(cache.cached("a/b", b"", lambda: b"2")))

    def make():
        other.start()
        while other.is_alive() and "Waiting" not in caplog.text:
            other.join(0.01)
        return b"1"

    results.append(cache.cached("a/b", b"", make))
    other.join()
    assert results == [b"1", b"1"]


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (numba, "__version__", "0.1"),
        (np, "__version__", "2.99.0"),
        (sys.implementation, "cache_tag", "cpython-399"),
        (numba.core.codegen.JITCPUCodegen, "magic_tuple", lambda _: ("another", "processor")),
    ],
)
def test_environments_that_share_a_cache_each_keep_their_own(start, owner, name, value):
    assert start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, value)
        assert start()
    assert not start()


def test_tuples_that_differ_only_in_their_field_names_get_their_own_code():
    out = np.zeros(1)
    for fields, expected in ((["left", "right"], 2), (["right", "left"], -2)):
        pair = NamedTuple("Pair", [(field, float) for field in fields])
        Kernel(subtract)(pair(5.0, 3.0), out)
        assert out[0] == expected


def test_closures_of_one_name_get_their_own_code():
    def filling(value):
        def fill(out):
            out[0] = value

        return fill

    out = np.zeros(2)
    Kernel(filling(1))(out)
    Kernel(filling(2))(out[1:])
    assert out.tolist() == [1, 2]


def test_code_that_holds_an_address_is_never_reused(caplog):
    for out in np.zeros((2, 3)):
        Kernel(look_up)(out)
        assert out[0] == 3
    assert caplog.text.count("compiling look_up") == 2


def users_kernel(path, offset, monkeypatch):
    path.write_text(USERS_KERNEL.format(offset=offset))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    monkeypatch.setitem(sys.modules, path.stem, module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    cache.source_digest.cache_clear()
    return module.PICK


def test_an_edit_to_a_kernel_outside_the_package_is_noticed(tmp_path, monkeypatch):
    out = np.zeros(1)
    for offset in (1, 10):
        users_kernel(tmp_path / "picking.py", offset, monkeypatch)(np.arange(3.0), 2, out)
        assert out[0] == 2 + offset


def test_bounds_checks_reach_callees_whatever_is_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    out = np.zeros(1)
    users_kernel(tmp_path / "picking.py", 0, monkeypatch)(np.arange(9.0)[:3], 5, out)
    assert out[0] == 5
    script = "import numpy as np, picking; picking.PICK(np.arange(9.0)[:3], 5, np.zeros(1))"
    checked = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "NUMBA_BOUNDSCHECK": "1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "IndexError: index is out of bounds" in checked.stderr
