"""The examples of docs/extending.md, each added to a copy of the package: a file and a line."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from reference.scenes import DATA

ROOT = DATA.parents[1]
_EXAMPLE = r"## A (\w+)\n.*?```python\n# (\S+)\n(.*?)```\s+The line in `(\S+)` is `(.*?)`"


def extend(folder, things):
    found = re.findall(_EXAMPLE, (ROOT / "docs/extending.md").read_text("utf-8"), re.S)
    examples = {thing: rest for thing, *rest in found}
    for file, source, registry, line in map(examples.__getitem__, things):
        (folder / file).write_text(source, "utf-8")
        lines = (folder / registry).read_text("utf-8").split("\n")
        lines.insert(max(i for i, each in enumerate(lines) if each.startswith("from ")) + 1, line)
        (folder / registry).write_text("\n".join(lines), "utf-8")


# With another material, a simulation would compile the solver again. So that one is tried apart.
@pytest.mark.parametrize("things", [["material"], ["sensor", "shape", "method"]], ids="-".join)
def test_example_gives_its_closed_form(things, tmp_path):
    shutil.copytree(ROOT / "contactsim", tmp_path / "contactsim")
    extend(tmp_path, things)
    result = subprocess.run(
        [sys.executable, DATA.parent / "extension_trials.py", *things],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == things
