"""Problems on disk: a NumPy archive with an array for each field, named as in "laws.bias"."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_type_hints
from zipfile import BadZipFile

import numpy as np

from contactsim.errors import SceneError
from contactsim.fem.tables import clustered
from contactsim.solvers.problem import Problem, make_sites
from contactsim.solvers.validation import check_problem

VERSION = 2


def save_problem(problem: Problem, path: Path) -> None:
    np.savez_compressed(path, version=VERSION, **dict(_flatten(problem, "")))


def load_problem(path: Path) -> Problem:
    try:
        with np.load(path) as archive:
            fields = dict(archive)
        version = fields["version"]
        if version in (1, VERSION):
            problem = _nest(Problem, _from_first(fields) if version == 1 else fields, "")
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
        **dict(_flatten(elements, "elements.")),
        **dict(_flatten(make_sites(capacity), "sites.")),
        "laws.error": np.zeros((capacity, 3)),
        "pressure": np.zeros(len(nodes)),
    }


def _flatten(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in group._asdict().items():
        if isinstance(value, tuple):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _nest(kind: Any, fields: Mapping[str, Any], prefix: str) -> Any:
    if hasattr(kind, "_fields"):
        hints = get_type_hints(kind).items()
        return kind(*(_nest(hint, fields, f"{prefix}{name}.") for name, hint in hints))
    value = fields[prefix.removesuffix(".")]
    return float(value) if kind is float else value
