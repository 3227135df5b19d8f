"""YAML, and the Python values that stand in for it, within the limits on their size."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from contactsim.errors import SceneError
from contactsim.support import limits
from contactsim.support.files import read_bytes


class BoundedLoader(yaml.SafeLoader):
    """Every fault of a document is a `YAMLError` or a `SceneError`."""

    yaml_constructors = yaml.constructor.SafeConstructor.yaml_constructors  # none that others add
    _depth = _values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """As PyYAML's, within the limits on depth and on count."""
        self._depth, self._values = self._depth + 1, self._values + 1
        limits.NESTING.check(self._depth)
        limits.VALUES.check(self._values)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if parent is None:
            limits.YAML_BYTES.check(_check_tree(node, _inside_node, limits.VALUES))
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """As PyYAML's, with a clear error for a value that it cannot make."""
        try:
            return super().construct_object(node, deep)
        except SceneError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            problem = f"{node.value!r:.60} is not a valid {node.tag.rpartition(':')[2]}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


class _StrictLoader(BoundedLoader):
    """Refuses a repeated key, of which YAML would silently keep the last.

    A key with nothing after it is an empty section: the defaults, or an error if it needs a value.
    """

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        blank = node.tag.endswith(":null") and node.value == ""
        return {} if blank else super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise SceneError(f"line {key.start_mark.line + 1}: repeated key {key.value!r}")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_file(path: Path) -> Any:
    """The data of a YAML file."""
    return read_yaml(read_bytes(path, limits.YAML_BYTES))


def read_yaml(text: bytes) -> Any:
    """The data of YAML text. A mistake is told with its line."""
    limits.YAML_BYTES.check(len(text))
    try:
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        pasted = "\N{NO-BREAK SPACE}".encode() in text
        hint = "; the file has non-breaking spaces, which are not spaces to YAML" if pasted else ""
        raise SceneError(f"line {line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise SceneError(f"not UTF-8 text, at byte {error.position}: save it as UTF-8") from None
    except SceneError:
        raise
    except (OverflowError, ValueError) as error:  # from the scanner
        raise SceneError(f"a \\U escape or a directive is out of range: {error}") from None


def plain(value: Any) -> Any:
    """With its paths, tuples and NumPy values as a file would have them."""
    _check_tree(value, _inside_value, limits.PYTHON_VALUES)
    return _plain(value)


def _plain(value: Any) -> Any:
    value = _unwrapped(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _unwrapped(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        limits.PYTHON_VALUES.check(value.size)
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _check_tree(root: Any, inside: Callable[[Any], str | Iterable[Any]], most: limits.Limit) -> int:
    """Returns its count of characters. A part counts wherever it is used."""
    values = characters = 0

    def visit(part: Any, depth: int) -> None:
        nonlocal values, characters
        values += 1
        limits.NESTING.check(depth)
        most.check(values)
        if isinstance(content := inside(part), str):
            characters += len(content)
            _check_text(content)
        else:
            for item in content:
                visit(item, depth + 1)

    visit(root, 1)
    return characters


def _check_text(text: str) -> None:
    limits.CHARACTERS.check(len(text))
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise SceneError(f"{text!r:.60} has a character that is not text")


def _inside_node(node: yaml.Node) -> str | Iterable[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return (part for pair in node.value for part in pair)
    return node.value


def _inside_value(value: Any) -> str | Iterable[Any]:
    value = _unwrapped(value)
    if isinstance(value, Mapping):
        return (part for pair in value.items() for part in pair)
    return value if isinstance(value, str | list | tuple) else ()
