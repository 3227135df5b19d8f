"""What a thing carries from step to step, as named arrays. They may have come from a file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from contactsim.errors import SceneError

_Array = np.ndarray[Any, Any]
Memory = dict[str, _Array]
ANY = -1  # as a length


def prefixed(prefix: str, memory: Mapping[str, Any]) -> Memory:
    """With a prefix and a dot before each name."""
    return {f"{prefix}.{name}": np.asarray(array) for name, array in memory.items()}


def under(prefix: str, memory: Memory) -> Memory:
    """What was `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in memory.items() if name.startswith(start)}


def take(memory: Memory, name: str, shape: tuple[int, ...], kind: DTypeLike = float) -> _Array:
    """A copy of an array that must have this shape and kind."""
    if (array := memory.get(name)) is None:
        raise SceneError(f"it has no array {name!r}")
    lengths = zip(shape, array.shape, strict=False)
    if (
        array.dtype != kind
        or array.ndim != len(shape)
        or any(a not in (ANY, b) for a, b in lengths)
    ):
        raise SceneError(
            f"its array {name!r} does not have the shape or kind that this scene needs"
        )
    return array.copy()


def take_indices(memory: Memory, name: str, shape: tuple[int, ...], end: int) -> _Array:
    """Likewise, of whole numbers from zero up to `end`."""
    indices = take(memory, name, shape, int)
    if ((indices < 0) | (indices >= end)).any():
        raise SceneError(f"its array {name!r} is out of range")
    return indices


def refill(arrays: Memory, memory: Memory) -> None:
    """Overwrite each in place with the one of its name."""
    for name, array in arrays.items():
        array[...] = take(memory, name, array.shape, array.dtype)
