"""Surface meshes, which collide as their convex hulls."""

import functools
import logging
from pathlib import Path
from typing import Any

import numpy as np
import scipy.spatial

from contactsim.errors import SceneError

_log = logging.getLogger(__name__)


def read_hull(path: Path, scale: tuple[float, ...]) -> Any:
    """The convex hull of a mesh file, as a `trimesh.Trimesh`. Do not change it: it is shared."""
    return _read_hull(path, scale, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=64)
def _read_hull(path: Path, scale: tuple[float, ...], modified: int) -> Any:
    import trimesh

    try:
        scene = trimesh.load_scene(path)
        mesh = (scene.convert_units("m") if scene.units else scene).to_mesh()
    except Exception as error:  # each format's parser has errors of its own
        raise SceneError(f"{path}: cannot be read as a mesh: {error}") from None
    points = np.asarray(mesh.vertices) * scale
    try:
        volume = scipy.spatial.ConvexHull(points).volume
    except (scipy.spatial.QhullError, ValueError):
        raise SceneError(f"{path}: the mesh is empty or flat") from None
    if mesh.is_volume and mesh.volume * abs(np.prod(scale)) < 0.9 * volume:
        _log.warning("%s is not convex, and collides as its convex hull", path)
    return trimesh.convex.convex_hull(points)
