"""The convex cores that a box, sphere, capsule or mesh consists of."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from contactsim.model import polytopes
from contactsim.numerics.compiler import Array
from contactsim.scene.description import Solid, placement
from contactsim.scene.surfaces import read_pieces


class Core(NamedTuple):
    polytope: polytopes.Polytope
    pose: pin.SE3  # in the solid's axes
    radius: float = 0.0  # m, of its rounding


def cores_of(solid: Solid) -> list[Core]:
    if solid.path is not None:
        return _mesh_cores(solid.path, solid.size, solid.most_pieces, solid.path.stat().st_mtime_ns)
    if solid.kind == "box":
        return [Core(polytopes.box(np.array(solid.size)), placement())]
    radius, length = (*solid.size, 0.0)[:2]
    return [Core(polytopes.segment(length), placement(), radius)]


@functools.lru_cache(maxsize=256)
def _mesh_cores(path: Path, scale: tuple[float, ...], most: int, modified: int) -> list[Core]:
    cores = []
    for points in read_pieces(path, scale, most):
        pose = snug_pose(points)
        cores.append(Core(polytopes.convex_hull((points - pose.translation) @ pose.rotation), pose))
    return cores


def snug_pose(points: Array) -> pin.SE3:
    """The middle and the axes of a small box around points: their own axes, or their principal."""
    principal = np.linalg.eigh(np.cov(points.T))[1]
    principal *= np.linalg.det(principal)
    axes = min(np.eye(3), principal, key=lambda axes: np.ptp(points @ axes, axis=0).prod())
    turned = points @ axes
    return pin.SE3(axes, axes @ (turned.min(axis=0) + turned.max(axis=0)) / 2)
