"""Poses and velocities of parts, in world axes."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from contactsim.errors import SceneError, Value
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array


class Pose(NamedTuple):
    position: Array  # (3,), m
    quaternion: Array  # (4,), x, y, z, w


def checked_vector(value: ArrayLike, *shape: int) -> Array:
    with contextlib.suppress(OverflowError, TypeError, ValueError):
        array = np.asarray(value, float)
        if array.shape == shape and np.isfinite(array).all():
            return array
    raise SceneError(f"expected {' x '.join(map(str, shape))} finite numbers, not {value!r:.60}")


def checked_items(values: Mapping[str, Value], kind: str) -> Iterable[tuple[str, Value]]:
    try:
        return values.items()
    except AttributeError:
        raise SceneError(f"expected a dictionary by {kind}, not {values!r:.60}") from None


def quaternion_of(rotation: Array) -> Array:
    quaternion = pin.Quaternion(rotation).coeffs()
    return quaternion * np.copysign(1.0, quaternion[3])


def origin_of(part: Part, frames: Array) -> Array:
    return frames["position"][part.frame] + frames["rotation"][part.frame] @ part.offset.translation


def pose_of(part: Part, frames: Array) -> Pose:
    rotation = frames["rotation"][part.frame] @ part.offset.rotation
    return Pose(origin_of(part, frames), quaternion_of(rotation))


def velocity_of(part: Part, frames: Array) -> Array:
    """Of the part's origin."""
    frame = frames[part.frame]
    return frame["velocity"] + np.cross(frame["spin"], frame["rotation"] @ part.offset.translation)
