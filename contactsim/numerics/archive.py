"""Nested named tuples as the fields of a NumPy archive, named as in "laws.bias"."""

from collections.abc import Iterator, Mapping
from typing import Any, get_origin, get_type_hints

import numpy as np


def flatten(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf, with its dotted name."""
    for name, value in group._asdict().items():
        if hasattr(value, "_fields"):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def nest(kind: Any, fields: Mapping[str, Any], prefix: str = "") -> Any:
    """The named tuple of this kind that was flattened."""
    if hasattr(kind, "_fields"):
        hints = get_type_hints(kind).items()
        return kind(*(nest(hint, fields, f"{prefix}{name}.") for name, hint in hints))
    value = fields[prefix.removesuffix(".")]
    if kind in (float, int):
        return kind(value)
    if get_origin(kind) is tuple:
        return tuple(value.tolist())
    if names := value.dtype.names:  # an archive forgets that records are aligned
        return value.astype(np.dtype([(name, value.dtype[name]) for name in names], align=True))
    return np.asarray(value, order="C")
