"""Poses and velocities of a part in every world, from (worlds, frames) of FRAME."""

import numpy as np
from scipy.spatial.transform import Rotation

from contactsim.handles.pose import Pose
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array


def origins(part: Part, frames: Array) -> Array:
    own = frames[:, part.frame]
    return own["position"] + own["rotation"] @ part.offset.translation


def poses(part: Part, frames: Array) -> Pose:
    rotations = Rotation.from_matrix(frames["rotation"][:, part.frame] @ part.offset.rotation)
    return Pose(origins(part, frames), rotations.as_quat(canonical=True))


def velocities(part: Part, frames: Array) -> tuple[Array, Array]:
    """That of its origin, and the angular one."""
    own = frames[:, part.frame]
    arms = own["rotation"] @ part.offset.translation
    return own["velocity"] + np.cross(own["spin"], arms), own["spin"].copy()
