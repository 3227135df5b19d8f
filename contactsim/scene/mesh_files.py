"""Opens the files of surface meshes, for collisions and for the view."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from contactsim import limits
from contactsim.confined import confined
from contactsim.errors import SceneError, within
from contactsim.files import read_bytes

Result = TypeVar("Result")
_FAILURE = "cannot be read as a mesh"
_STL_HEADER, _STL_TRIANGLE = 84, 50  # bytes


def read_meshes(path: Path, take: Callable[[Any], Result], materials: bool = False) -> Result:
    """What `take` makes of the file's `trimesh.Scene`, in metres."""
    import trimesh

    def parse() -> Result:
        kind = path.suffix[1:].lower()
        source = io.BytesIO(_PREPARE.get(kind, bytes)(content))
        neighbours = trimesh.resolvers.FilePathResolver(str(path))
        scene = trimesh.load_scene(
            source, kind, neighbours, process=False, skip_materials=not materials
        )
        placed = (scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry)
        limits.TRIANGLES.check(sum(len(getattr(mesh, "faces", ())) for mesh in placed))
        return take(scene.convert_units("m") if scene.units else scene)

    with within(path):
        content = read_bytes(path, limits.MESH_BYTES)
        return confined(parse, len(content), _FAILURE)


def _tidied(content: bytes) -> bytes:
    """trimesh misses the lines that follow a byte order mark, an indent or a tab."""
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text[:100]:
        raise SceneError(f"{_FAILURE}: it is not UTF-8 text; save it as UTF-8")
    limits.TRIANGLES.check(text.count("\nf "))
    return "\n".join(" ".join(line.split()) for line in text.splitlines()).encode() + b"\n"


def _whole_stl(content: bytes) -> bytes:
    """trimesh takes one that is cut short for an empty one."""
    count = int.from_bytes(content[_STL_HEADER - 4 : _STL_HEADER], "little")
    if len(content) == _STL_HEADER + _STL_TRIANGLE * count:
        limits.TRIANGLES.check(count)
        return content
    if b"endsolid" not in content.replace(b"\0", b"").lower():
        raise SceneError(
            f"{_FAILURE}: it is cut short, or is no STL: it has neither the length that a binary "
            "one states, nor the 'endsolid' of a text"
        )
    return _tidied(content)


def _without_accents(content: bytes) -> bytes:
    """trimesh refuses a PLY file whose header has a blank line, or a comment that is not UTF-8."""
    header, end, body = content.partition(b"end_header")
    if not end:
        raise SceneError(f"{_FAILURE}: it has no 'end_header' in UTF-8 text")
    lines = re.sub(rb"[\x80-\xff]", b"", header).splitlines()
    return b"".join(line + b"\n" for line in lines if line.strip()) + end + body


_PREPARE: dict[str, Callable[[bytes], bytes]] = {
    "obj": _tidied,
    "off": _tidied,
    "stl": _whole_stl,
    "ply": _without_accents,
}
