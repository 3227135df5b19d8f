"""A rigid object."""

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from contactsim.engine import Engine
from contactsim.errors import SceneError
from contactsim.handles.pose import checked_vector, pose_of, velocity_of
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array


class Body:
    """The pose and velocity are those of its origin, in world axes. A free body's can be set."""

    def __init__(self, name: str, engine: Engine) -> None:
        self.name, self._engine = name, engine

    @property
    def _part(self) -> Part:
        return self._engine.model.bodies[self.name].part

    @property
    def mass(self) -> float:
        return self._engine.model.bodies[self.name].mass

    @property
    def fixed(self) -> bool:
        return self._part.frame == 0

    @property
    def position(self) -> Array:
        return pose_of(self._part, self._engine.motion.frames).position

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self._move(checked_vector(value, 3), self.quaternion, self.velocity, self.angular_velocity)

    @property
    def quaternion(self) -> Array:
        return pose_of(self._part, self._engine.motion.frames).quaternion

    @quaternion.setter
    def quaternion(self, value: ArrayLike) -> None:
        if not (length := np.linalg.norm(quaternion := checked_vector(value, 4))):
            raise SceneError("a quaternion cannot be zero")
        self._move(self.position, quaternion / length, self.velocity, self.angular_velocity)

    @property
    def velocity(self) -> Array:
        return velocity_of(self._part, self._engine.motion.frames)

    @velocity.setter
    def velocity(self, value: ArrayLike) -> None:
        self._move(self.position, self.quaternion, checked_vector(value, 3), self.angular_velocity)

    @property
    def angular_velocity(self) -> Array:
        return self._engine.motion.frames["spin"][self._part.frame].copy()

    @angular_velocity.setter
    def angular_velocity(self, value: ArrayLike) -> None:
        self._move(self.position, self.quaternion, self.velocity, checked_vector(value, 3))

    def _move(self, position: Array, quaternion: Array, velocity: Array, spin: Array) -> None:
        if self.fixed:
            raise SceneError(f"body {self.name!r} is fixed")
        model, state = self._engine.model, self._engine.state
        index = self._part.frame - model.robots.pinocchio.njoints
        block = model.mechanism.bodies["block"][index]
        to_centre = pin.Quaternion(quaternion).matrix() @ -self._part.offset.translation
        state.poses[index] = *(position + to_centre), *quaternion
        state.velocity[block : block + 2] = velocity + np.cross(spin, to_centre), spin
        self._engine.locate()
