"""Wrenches that users apply."""

import math

import numpy as np
from numpy.typing import ArrayLike

from contactsim.engine.view import WorldView
from contactsim.errors import SceneError
from contactsim.handles.pose import checked_vector
from contactsim.scene.schema import LARGEST_COMMAND


def apply_wrench(
    engine: WorldView,
    name: str,
    wrench: tuple[ArrayLike, ArrayLike],
    point: ArrayLike | None,
    duration: float | None,
) -> None:
    """As `Simulation.apply_wrench`."""
    model, part = engine.model, engine.model.parts[name]
    force, torque = (checked_vector(vector, 3) for vector in wrench)
    if np.abs([force, torque]).max() > LARGEST_COMMAND:
        raise SceneError(f"a force or torque cannot be over {LARGEST_COMMAND:g}")
    if duration is not None and not duration >= 0:
        raise SceneError(f"a wrench cannot last for {duration} s")
    if point is not None and name in model.soft_bodies:
        raise SceneError(f"a wrench acts on all of the soft body {name!r}, and takes no point")
    if point is not None:
        place = part.offset.act(checked_vector(point, 3))
    else:  # a free body's frame is at its centre of mass
        place = np.zeros(3) if name in model.bodies else part.inertia.lever
    load = engine.edit("state.loads")[model.part_index[name]]
    load["force"], load["torque"], load["point"] = force, torque, place
    load["remaining"] = math.inf if duration is None else duration
