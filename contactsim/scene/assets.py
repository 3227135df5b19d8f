"""Finds files: the bundled ones, and those that scenes and URDFs name."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from contactsim.errors import SceneError


def share_folder() -> Path:
    """The folder that holds the bundled `config/` and `urdf/`: a source tree, or an install's."""
    package = Path(__file__).absolute().parents[1]
    installs = [prefix / "share" / "contactsim" for prefix in (*package.parents, Path(sys.prefix))]
    for folder in (package.resolve().parent, *installs):
        if (folder / "config" / "tomato.yaml").is_file():
            return folder
    raise SceneError("the bundled scenes are missing from this installation of contactsim")


def find_file(reference: str, folder: Path, packages: Mapping[str, Path]) -> Path:
    """Resolve a path, `file://` or `package://` reference that was written in `folder`."""
    if reference.startswith("package://"):
        package, _, rest = reference.removeprefix("package://").lstrip("/").partition("/")
        path = find_package(package, folder, packages) / rest
    else:
        path = folder / os.path.expanduser(reference.removeprefix("file://"))
    if not os.path.isfile(path):
        kind = "a folder, a pipe or a device, and not a" if os.path.exists(path) else "no such"
        raise SceneError(f"{kind} file: {path}")
    return path


def find_package(name: str, folder: Path, packages: Mapping[str, Path]) -> Path:
    """Look in the scene's `packages`, the ament index, ROS_PACKAGE_PATH and above `folder`."""
    if name in packages:
        return packages[name]
    if name == "contactsim":
        return share_folder()
    roots = [prefix / "share" for prefix in _path_list("AMENT_PREFIX_PATH")]
    roots += [*_path_list("ROS_PACKAGE_PATH"), folder.absolute(), *folder.absolute().parents]
    for root in roots:
        for candidate in (root / name, root):
            if candidate.name == name and os.path.isdir(candidate):
                return candidate
    raise SceneError(
        f"package {name!r} was not found; give its folder under the robot's `packages`"
    )


def _path_list(variable: str) -> list[Path]:
    return [Path(item) for item in os.environ.get(variable, "").split(os.pathsep) if item]
