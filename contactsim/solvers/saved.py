"""Problems on disk: a NumPy archive with an array for each field, named as in "laws.bias"."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from contactsim.errors import SceneError
from contactsim.fem.tables import clustered
from contactsim.numerics.archive import flatten, nest
from contactsim.solvers.problem import Problem, make_sites
from contactsim.solvers.validation import check_problem

VERSION = 2


def save_problem(problem: Problem, path: Path) -> None:
    np.savez_compressed(path, version=VERSION, **dict(flatten(problem)))


def load_problem(path: Path) -> Problem:
    try:
        with np.load(path) as archive:
            fields = dict(archive)
        version = fields["version"]
        if version in (1, VERSION):
            problem = nest(Problem, _from_first(fields) if version == 1 else fields)
            check_problem(problem)
            return problem
    except (OSError, EOFError, LookupError, TypeError, ValueError, BadZipFile, zlib.error) as error:
        raise SceneError(f"{path}: cannot be read as a saved problem: {error}") from None
    raise SceneError(f"{path}: has format version {version}; this release reads 1 to {VERSION}")


def _from_first(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 has no pressure, errors or sites, and an element is a Neo-Hookean tetrahedron."""
    given = (fields[f"elements.{name}"] for name in ("nodes", "gradient", "volume", "material"))
    nodes, gradient, volume, material = given
    elements = clustered(
        len(fields["velocity"]), nodes, gradient.reshape(-1, 4, 3), volume, material
    )
    capacity = len(fields["impulse"])
    return {
        **fields,
        **dict(flatten(elements, "elements.")),
        **dict(flatten(make_sites(capacity), "sites.")),
        "laws.error": np.zeros((capacity, 3)),
        "pressure": np.zeros(len(nodes)),
    }
