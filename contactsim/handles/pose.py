"""Poses and velocities of parts, in world axes."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from contactsim.errors import SceneError, Value
from contactsim.numerics.compiler import Array, Record


class Pose(NamedTuple):
    """In world axes. In a batch, both have a first axis over the worlds."""

    position: Array  # (3,), m
    quaternion: Array  # (4,), x, y, z, w


def checked_vector(value: ArrayLike, *shape: int) -> Array:
    """Finite numbers of this shape, or a `SceneError`."""
    with contextlib.suppress(OverflowError, TypeError, ValueError):
        array = np.asarray(value, float)
        if array.shape == shape and np.isfinite(array).all():
            return array
    raise SceneError(f"expected {' x '.join(map(str, shape))} finite numbers, not {value!r:.60}")


def checked_items(values: Mapping[str, Value], kind: str) -> Iterable[tuple[str, Value]]:
    """Those of a dictionary by `kind` of name, or a `SceneError`."""
    try:
        return values.items()
    except AttributeError:
        raise SceneError(f"expected a dictionary by {kind}, not {values!r:.60}") from None


def quaternion_of(rotation: Array) -> Array:
    """(4,): x, y, z, w of a rotation matrix, with w ≥ 0."""
    quaternion = pin.Quaternion(rotation).coeffs()
    return quaternion * np.copysign(1.0, quaternion[3])


def pose_of(placement: Record) -> Pose:
    """A copy, from one PLACEMENT or from an array of them."""
    return Pose(placement["position"].copy(), placement["quaternion"].copy())


def velocities_of(placement: Record) -> tuple[Array, Array]:
    """Likewise: the velocity of a part's origin, in m/s, and its angular velocity, in rad/s."""
    return placement["velocity"].copy(), placement["angular_velocity"].copy()
