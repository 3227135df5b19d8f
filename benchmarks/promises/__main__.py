"""Prints what the first release offered or stored that today's code does not honour."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.release import ROOT, released_source


def lines_of(script: str, source: Path, *arguments: object) -> set[str]:
    """What a script beside this one prints, when its contactsim is that of a source tree."""
    command = [sys.executable, Path(__file__).with_name(script), *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return {*subprocess.check_output(command, cwd=source, env=environment, text=True).splitlines()}


def main() -> None:
    release = released_source()
    offered = lines_of("interface.py", release, release)
    faults = {f"gone: {line}" for line in offered - lines_of("interface.py", ROOT, release)}
    with tempfile.TemporaryDirectory() as folder:
        lines_of("stored.py", release, "store", release / "config", folder)
        faults |= lines_of("stored.py", ROOT, "open", release / "config", folder)
        stored = len(os.listdir(folder))
    print(*sorted(faults), sep="\n")
    print(f"{len(faults)} faults, in {len(offered)} items of interface and {stored} runs' files.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
