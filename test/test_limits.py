"""Input past a limit is refused, by a message that names it. `make fuzz` has the slow cases."""

import operator
import re
import signal
import time
from functools import partial

import pytest
import yaml

from contactsim import SceneError, Simulation
from contactsim.support import limits
from contactsim.support.confined import confined
from reference import oversized
from reference.scenes import DATA


def test_manual_states_every_limit():
    page = (DATA.parents[1] / "docs/limits.md").read_text("utf-8")
    stated = re.findall(r"^\| ([\d,]+) \| (.*?) \|", page, re.M)
    coded = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
    assert sorted(stated) == sorted((f"{most:,}", what) for most, what in coded)


@pytest.mark.parametrize("name", oversized.QUICK)
def test_past_a_limit(tmp_path, name):
    load, reason = oversized.QUICK[name]
    with pytest.raises(SceneError, match=oversized.expected(reason)):
        load(tmp_path)


def test_aliases_and_entities_in_ordinary_use(tmp_path):
    (tmp_path / "r.urdf").write_text(
        '<!DOCTYPE robot [<!ENTITY base "foot">]><robot name="r"><link name="&base;"/></robot>'
    )
    (tmp_path / "a.yaml").write_text(
        "robots: {r: {urdf: r.urdf}}\nbodies: {a: &a {sphere: 1, mass: 2}, b: {<<: *a, sphere: 2}}"
    )
    sim = Simulation(tmp_path / "a.yaml")
    assert (sim.robots["r"].links, sim.bodies["b"].mass) == (["foot"], 2)


def test_scene_has_no_tag_that_another_library_adds(tmp_path, monkeypatch):
    """xacro adds some that evaluate code."""
    tags = yaml.SafeLoader.yaml_constructors | {"!meters": lambda *_: 1.0}
    monkeypatch.setattr(yaml.SafeLoader, "yaml_constructors", tags)
    (tmp_path / "a.yaml").write_text("timestep: !meters 1")
    with pytest.raises(SceneError, match="!meters"):
        Simulation(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("parse", "message"),
    [
        (partial(time.sleep, 60), "seconds to parse"),
        (
            partial(exec, "import time; x = b'x' * 10**8; time.sleep(60)"),
            "bytes of memory to parse",
        ),
        (partial(signal.raise_signal, signal.SIGSEGV), "it is damaged"),
        (partial(operator.truediv, 1, 0), "division by zero"),
    ],
)
def test_parser_that_runs_wild_is_stopped(monkeypatch, parse, message):
    monkeypatch.setattr("contactsim.support.confined._PATIENCE", 0.1 if "seconds" in message else 6)
    monkeypatch.setattr(limits, "PARSER_BYTES", limits.PARSER_BYTES._replace(most=10**7))
    with pytest.raises(SceneError, match=f"unread: .*{message}"):
        confined(parse, 0, "unread")
