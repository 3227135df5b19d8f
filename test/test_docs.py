"""The manual's examples run, and its scene reference is complete."""

import re

import pytest
import yaml
from scenes import DATA

from contactsim import Simulation
from contactsim.scene import schema, solver
from contactsim.scene.section import Section
from contactsim.sensors.kinds import KINDS

ROOT = DATA.parents[1]


def example(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)[0]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/batches.md"])
def test_python_example_runs(page, capsys):
    exec(example(page, "python"), {})
    assert "1.109" in capsys.readouterr().out  # the tomato's weight


def test_scene_example_loads():
    sim = Simulation(yaml.safe_load(example("docs/scenes.md", "yaml")))
    sim.step(100)
    assert set(sim.contacts.pairs) >= {("ball", "ground"), ("cube", "ground")}


def sections_under(kind):
    for section in kind.__subclasses__():
        yield from (section, *sections_under(section))


def test_every_scene_key_is_in_the_reference():
    page = (ROOT / "docs/scenes.md").read_text("utf-8")
    sections = {kind for kind in sections_under(Section) if ".schema." in kind.__module__}
    sections |= {solver.Solver, *(kind.keys for kind in KINDS.values())}
    assert schema.Joint in sections
    assert [key for kind in sections for key in kind.model_fields if f"`{key}`" not in page] == []


def test_every_option_of_a_method_is_in_the_manual():
    page = (ROOT / "docs/methods.md").read_text("utf-8")
    keys = [key for kind in solver.SECTIONS.values() for key in kind.model_fields]
    assert [key for key in keys if f"`{key}`" not in page] == []
