"""The first release, which benchmarks run beside today's code."""

import subprocess
from pathlib import Path

RELEASE, ROOT = "5e1f538", Path(__file__).parents[1]


def released_source() -> Path:
    """Its package, scenes, manual and examples, taken from the repository's history."""
    folder = ROOT / "build" / f"release-{RELEASE}"
    if not (folder / "README.md").exists():
        folder.mkdir(parents=True, exist_ok=True)
        command = ["git", "archive", RELEASE]
        archive = subprocess.check_output(command, cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder
