"""Samples grasps: antipodal ones for fingers, and places on the surface for suction cups."""

import logging
from collections.abc import Callable, Iterator

import numpy as np
import pinocchio as pin
import trimesh
from scipy.spatial import ConvexHull

from contactsim.errors import SceneError
from contactsim.grasps.hands import Hand, axes_along
from contactsim.numerics.compiler import Array
from contactsim.scene.description import transformed

_SAMPLES = 2000  # of the object's surface
_TRIES = 200  # places, for each grasp that is wanted
_DEPTHS = 0.1, 0.7  # of the fingers' length, from their tips to where the object is put
_RETREATS = 0.5 ** np.arange(5)  # the shares of that depth that are tried in turn
_DOWN = np.array([1e-6, 2e-6, -1])  # not quite, so that it is parallel to no normal
_log = logging.getLogger(__name__)

Proposals = Callable[[Hand, Array, Array, int, np.random.Generator], Iterator[pin.SE3]]
"""Poses of a hand's axes at one of (n, 3) points with their normals, the most wanted first."""


def antipodal(
    hand: Hand, points: Array, normals: Array, k: int, random: np.random.Generator
) -> Iterator[pin.SE3]:
    """Across the place that faces it best: from a random side, or from above, or less deep."""
    chords = points[k] - points
    along = chords @ normals[k] / (np.linalg.norm(chords, axis=1) + 1e-12)
    middle = (points[k] + points[np.where(normals @ normals[k] < 0, along, -1).argmax()]) / 2
    drawn, down = (axes_along(normals[k], way) for way in (random.normal(size=3), _DOWN))
    between = axes_along(normals[k], drawn[:, 2] + down[:, 2])
    for depth in hand.length * random.uniform(*_DEPTHS) * _RETREATS:
        for axes in (drawn, between, down):
            yield pin.SE3(axes, middle + depth * axes[:, 2])


def head_on(
    hand: Hand, points: Array, normals: Array, k: int, random: np.random.Generator
) -> Iterator[pin.SE3]:
    """Against the normal, and as far over a convex surface as a cup's rim goes, or less far."""
    axes = np.roll(axes_along(-normals[k], random.normal(size=3)), -1, axis=1)
    x, y, z = ((points - points[k]) @ axes / hand.length).T
    under_rim = (np.abs(np.hypot(x, y) - 1) < 0.2) & (np.abs(z) < 1)
    if under_rim.any():
        for depth in hand.length * z[under_rim].min() * _RETREATS:
            yield pin.SE3(axes, points[k] + (depth - 0.01 * hand.length) * axes[:, 2])


def sample_grasps(
    hand: Hand, propose: Proposals, surface: trimesh.Trimesh, count: int, seed: int, floor: float
) -> list[pin.SE3]:
    """Poses of the hand's axes, in which it is clear of the object, and above a height."""
    random, found = np.random.default_rng(seed), []
    points, faces = trimesh.sample.sample_surface(surface, _SAMPLES, seed=seed)[:2]
    hulls = [ConvexHull(shape, qhull_options="QJ") for shape in hand.shapes]
    corners = np.vstack([hull.points[hull.vertices] for hull in hulls])

    def is_clear(pose: pin.SE3) -> bool:
        if (corners @ pose.rotation[2]).min() + pose.translation[2] <= floor:
            return False
        seen = transformed(pose.inverse(), points)
        return not any(_holds_any(hull, seen) for hull in hulls)

    normals = surface.face_normals[faces]
    for k in random.integers(_SAMPLES, size=_TRIES * count):
        if pose := next(filter(is_clear, propose(hand, points, normals, k, random)), None):
            found.append(pose)
            if len(found) == count:
                return found
    if not found:
        raise SceneError(
            "no grasp was found that leaves the open hand clear of the object and the ground; "
            "open it wider, or give your own with --poses"
        )
    _log.warning("Only %d grasps were found that leave the open hand clear.", len(found))
    return found


def _holds_any(hull: ConvexHull, points: Array) -> bool:
    near = points[((points >= hull.min_bound) & (points <= hull.max_bound)).all(axis=1)]
    return bool((near @ hull.equations[:, :3].T + hull.equations[:, 3] <= 0).all(axis=1).any())
