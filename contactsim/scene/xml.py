"""Opens URDF and xacro files, and reads their numbers strictly."""

import math
import os
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path
from xml.parsers import expat

import pinocchio as pin

from contactsim import limits
from contactsim.confined import confined
from contactsim.errors import SceneError, within
from contactsim.files import read_bytes
from contactsim.scene.assets import find_package
from contactsim.scene.description import placement
from contactsim.scene.section import LARGEST

_UNBOUNDED = ("lower", "upper", "effort", "velocity")


def read_robot_element(
    path: Path, arguments: Mapping[str, str | bool], packages: Mapping[str, Path]
) -> ET.Element:
    """The file's <robot>, with xacro expanded if it has any."""
    root = _parse(read_bytes(path, limits.XML_BYTES))
    if path.suffix.lower() == ".xacro" or any("xacro}" in element.tag for element in root.iter()):
        root = _parse(_expand(path, arguments, packages))
    if root.tag != "robot":
        raise SceneError(f"expected <robot>, not <{root.tag}>")
    return root


def _parse(content: bytes) -> ET.Element:
    limits.XML_BYTES.check(len(content))
    try:
        _Census(content)
        return ET.fromstring(content)
    except SceneError:
        raise
    except (expat.ExpatError, ET.ParseError, LookupError, ValueError) as error:
        raise SceneError(f"cannot be read as XML: {error}") from None


class _Census:
    """Holds a document to the limits, before a tree is made of it."""

    def __init__(self, content: bytes) -> None:
        self._references = content.count(b"&")
        self._depth = self._elements = self._characters = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._entity
        parser.Parse(content, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth, self._elements = self._depth + 1, self._elements + 1
        self._characters += sum(map(len, [*attributes, *attributes.values()]))
        limits.XML_NESTING.check(self._depth)
        limits.XML_ELEMENTS.check(self._elements)
        limits.XML_BYTES.check(self._characters)

    def _end(self, tag: str) -> None:
        self._depth -= 1

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if is_parameter or value is None or "&" in value:
            raise SceneError(f"the XML entity {name!r} refers to another, or to a file")
        limits.XML_BYTES.check(len(value) * self._references)


def _expand(path: Path, arguments: Mapping[str, str | bool], packages: Mapping[str, Path]) -> bytes:
    """xacro has no hooks, so two of its functions are replaced, in the fork alone."""
    import xacro
    import xacro.substitution_args

    parse = xacro.parse

    def find(name: str) -> str:
        return str(find_package(name, path.parent, packages).absolute())

    def parse_checked(given: object, filename: str = "") -> object:
        if given is None and os.path.exists(filename):
            with within(filename):
                _parse(read_bytes(Path(filename), limits.XML_BYTES))
        return parse(given, filename)

    def expand() -> bytes:
        xacro.substitution_args._eval_find, xacro.parse = find, parse_checked
        words = {k: str(v).lower() if isinstance(v, bool) else v for k, v in arguments.items()}
        try:
            content = xacro.process_file(str(path), mappings=words).toxml("utf-8")
        except RecursionError:
            raise SceneError("xacro: a macro or an include uses itself without end") from None
        limits.XML_BYTES.check(len(content))
        return content

    return confined(expand, 0, "xacro")


def attribute(element: ET.Element | None, name: str, tag: str = "") -> str:
    """An attribute that must be there. `tag` names the element, should that be missing too."""
    if element is None:
        raise SceneError(f"<{tag}> is missing")
    if not (value := element.get(name)):
        raise SceneError(f"<{element.tag}> needs a {name!r}")
    limits.CHARACTERS.check(len(value))
    return value


def numbers(text: str, count: int, what: str, largest: float = LARGEST) -> tuple[float, ...]:
    try:
        values = tuple(float(word) for word in text.split())
    except ValueError:
        values = ()
    if len(values) != count or any(math.isnan(value) for value in values):
        expected = "a number" if count == 1 else f"{count} numbers"
        raise SceneError(f"{what} is {text!r:.80}, which is not {expected}")
    if max(map(abs, values)) > largest:
        raise SceneError(f"{what} is {text!r:.80}, which is not finite, or over {largest:g}")
    return values


def vector(element: ET.Element | None, name: str, default: str | None = None) -> tuple[float, ...]:
    return _read(element, name, default, 3)


def origin(parent: ET.Element) -> pin.SE3:
    element = parent.find("origin")
    return placement(vector(element, "xyz", "0 0 0"), vector(element, "rpy", "0 0 0"))


def number(element: ET.Element | None, name: str, default: float | None = None) -> float:
    return _read(element, name, None if default is None else str(default), 1)[0]


def _read(
    element: ET.Element | None, name: str, default: str | None, count: int
) -> tuple[float, ...]:
    if default is not None and (element is None or name not in element.attrib):
        return numbers(default, count, name)
    text = attribute(element, name)
    what = f"<{getattr(element, 'tag', '')}> {name}"
    return numbers(text, count, what, math.inf if name in _UNBOUNDED else LARGEST)
