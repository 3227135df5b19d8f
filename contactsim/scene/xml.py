"""Opens URDF and xacro files, and reads their numbers strictly."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

import pinocchio as pin

from contactsim.errors import SceneError
from contactsim.scene.assets import find_package
from contactsim.scene.description import placement


def read_robot_element(
    path: Path, arguments: Mapping[str, str | bool], packages: Mapping[str, Path]
) -> ET.Element:
    """The file's <robot>, with xacro expanded if it has any."""
    try:
        root = ET.parse(path).getroot()
    except (ET.ParseError, OSError, LookupError, ValueError) as error:
        raise SceneError(f"cannot be read as XML: {error}") from None
    if path.suffix.lower() == ".xacro" or any("xacro}" in element.tag for element in root.iter()):
        root = _expand(path, arguments, packages)
    if root.tag != "robot":
        raise SceneError(f"expected <robot>, not <{root.tag}>")
    return root


def _expand(
    path: Path, arguments: Mapping[str, str | bool], packages: Mapping[str, Path]
) -> ET.Element:
    import xacro
    import xacro.substitution_args

    def find(name: str) -> str:
        return str(find_package(name, path.parent, packages).absolute())

    words = {k: str(v).lower() if isinstance(v, bool) else v for k, v in arguments.items()}
    try:
        # xacro has no hook for $(find ...), and by itself knows only the ament index.
        with mock.patch.object(xacro.substitution_args, "_eval_find", find):
            return ET.fromstring(xacro.process_file(str(path), mappings=words).toxml())
    except Exception as error:  # a macro is code, and may raise anything
        raise SceneError(f"xacro: {error}") from None


def attribute(element: ET.Element | None, name: str, tag: str = "") -> str:
    """An attribute that must be there. `tag` names the element, should that be missing too."""
    if element is None:
        raise SceneError(f"<{tag}> is missing")
    if not (value := element.get(name)):
        raise SceneError(f"<{element.tag}> needs a {name!r}")
    return value


def numbers(text: str, count: int, what: str) -> tuple[float, ...]:
    try:
        values = tuple(float(word) for word in text.split())
    except ValueError:
        values = ()
    if len(values) != count or any(math.isnan(value) for value in values):
        expected = "a number" if count == 1 else f"{count} numbers"
        raise SceneError(f"{what} is {text!r}, which is not {expected}")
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
    values = numbers(text, count, what)
    if name not in ("lower", "upper", "effort", "velocity") and not all(map(math.isfinite, values)):
        raise SceneError(f"{what} is {text!r}, which is not finite")
    return values
