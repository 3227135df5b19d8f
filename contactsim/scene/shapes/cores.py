"""The convex cores that collide. A shape consists of one or more."""

from typing import NamedTuple

import numpy as np
import pinocchio as pin

from contactsim.numerics.compiler import Array
from contactsim.scene.shapes import polytopes


class Core(NamedTuple):
    """A polytope, rounded by a radius in m."""

    polytope: polytopes.Polytope
    pose: pin.SE3  # in the solid's axes
    radius: float = 0.0  # m, of its rounding


class Drum(NamedTuple):
    """A cylinder along z: the one curved core that the kernels know. It is a whole shape."""

    radius: float
    half_length: float


def hull_core(points: Array) -> Core:
    """Of points that are all on their hull."""
    pose = snug_pose(points)
    return Core(polytopes.convex_hull((points - pose.translation) @ pose.rotation), pose)


def snug_pose(points: Array) -> pin.SE3:
    """The middle and the axes of a small box around points: their own axes, or their principal."""
    principal = np.linalg.eigh(np.cov(points.T))[1]
    principal *= np.linalg.det(principal)
    axes = min(np.eye(3), principal, key=lambda axes: np.ptp(points @ axes, axis=0).prod())
    turned = points @ axes
    return pin.SE3(axes, axes @ (turned.min(axis=0) + turned.max(axis=0)) / 2)
