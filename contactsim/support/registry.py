"""A registry is a module that has one line of import for each of its entries.

Imports, and not a list of names, so that a kernel's cache key covers the entries' source.
"""

from collections.abc import Mapping
from typing import Any


def registered(namespace: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The constants of a kind, in the order of their lines. Scenes name them in lower case."""
    return {name.lower(): entry for name, entry in namespace.items() if isinstance(entry, kind)}
