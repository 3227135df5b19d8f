"""The values that each key takes, and their combinations."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import yaml

from contactsim.errors import SceneError, within
from contactsim.scene.documents import BoundedLoader, plain
from contactsim.support import limits

Point = dict[str, Any]
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_RANGE = re.compile(rf"({_NUMBER}(?:[eE][-+]?\d+)?):(.*)")


class _Loader(BoundedLoader):
    """Reads 5e4 as a number, as YAML 1.2 does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(rf"{_NUMBER}[eE][-+]?\d+$"), list("+-.0123456789")
)


def read_axes(texts: Iterable[str]) -> dict[str, list[Any]]:
    """From texts like "KEY=1,2,5" and "KEY=start:stop:count"."""
    axes = {}
    for text in texts:
        key, equals, values = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise SceneError(f"expected KEY=a,b,c or KEY=start:stop:count, not {text!r}")
        if key in axes:
            raise SceneError(f"{key} is varied twice")
        with within(key):
            axes[key] = _read_values(values)
    return axes


def _read_values(text: str) -> list[Any]:
    values = []
    try:
        listed: Any = yaml.compose(f"[{text}]", _Loader)
        for node in listed.value:
            unquoted = isinstance(node, yaml.ScalarNode) and not node.style
            if unquoted and _RANGE.fullmatch(node.value):
                values += _read_range(node.value)
                limits.POINTS.check(len(values))
            else:
                values.append(_Loader("").construct_document(node))
    except SceneError:
        raise
    except (yaml.YAMLError, OverflowError, TypeError, ValueError):
        raise SceneError(f"cannot read {text!r} as values with commas between them") from None
    return values


def _read_range(text: str) -> list[Any]:
    """Rounded, so that a finer or wider range meets the same values."""
    try:
        first, last, number = text.split(":")
        start, stop, count = float(first), float(last), int(number)
    except ValueError:
        raise SceneError(f"expected start:stop:count, not {text!r}") from None
    limits.POINTS.check(count)
    if not (count >= 2 and math.isfinite(stop - start)):
        raise SceneError(f"{text} needs finite ends, and a count of at least 2")
    digits = 12 - math.floor(math.log10(max(abs(start), abs(stop)) or 1))
    values = [round(value, digits) for value in np.linspace(start, stop, count).tolist()]
    whole = "." not in text and all(value.is_integer() for value in values)
    return [int(value) for value in values] if whole else values


def plain_axes(vary: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    """With every value as JSON has it."""
    if not vary:
        raise SceneError("there is nothing to vary")
    axes = {}
    for key, values in vary.items():
        with within(key):
            if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
                raise SceneError(f"expected a list of values, not {values!r}")
            axes[key] = _as_json(plain(list(itertools.islice(values, limits.POINTS.most + 1))))
            if not axes[key]:
                raise SceneError("it has no values")
    with within("the grid"):
        limits.POINTS.check(math.prod(map(len, axes.values())))
    return axes


def _as_json(values: list[Any]) -> list[Any]:
    try:
        return json.loads(json.dumps(values))
    except (TypeError, ValueError) as error:
        raise SceneError(f"expected numbers, booleans, text or lists of them: {error}") from None


def all_points(axes: Mapping[str, list[Any]]) -> list[Point]:
    """The last key changes fastest."""
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def describe(point: Point) -> str:
    """A point, as key=value pairs."""
    return ", ".join(f"{key}={value}" for key, value in point.items())
