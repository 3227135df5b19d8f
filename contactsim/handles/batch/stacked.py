"""Any handle of one world, read in all of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np


class Stacked:
    """It has the members of the handles that `find` gives, one for each world.

    Numbers and arrays gain a first axis over the worlds, and a method is called in every world.
    """

    def __init__(self, find: Callable[[], Sequence[Any]]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        members = [getattr(handle, name) for handle in self._find()]
        if callable(members[0]):
            return lambda *given, **named: stack([each(*given, **named) for each in members])
        return stack(members)


def stack(values: Sequence[Any]) -> Any:
    """One value for each world, as one of the same form. What is not numbers is the first's."""
    first = values[0]
    if isinstance(first, Mapping):
        return {key: stack([value[key] for value in values]) for key in first}
    if isinstance(first, tuple | list):
        return getattr(first, "_make", type(first))(map(stack, zip(*values, strict=True)))
    return np.array(values) if isinstance(first, np.ndarray | int | float) else first
