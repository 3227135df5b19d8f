"""Moves a tool at a given twist, through the Jacobian, for as long as twists keep coming."""

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from contactsim.control.end_effectors import carried_robots
from contactsim.errors import SceneError
from contactsim.handles.pose import checked_vector
from contactsim.numerics.compiler import Array
from contactsim.scene.schema import LARGEST_COMMAND
from contactsim.simulation import Simulation

TIMEOUT = 0.1  # s after the last twist
_WEIGHTS = np.repeat([1.0, 0.2], 3)  # a radian counts as 0.2 m
_TOP_SPEED, _ACCELERATION = 1.0, 3.0  # m/s and m/s², of the weighted twist
_TOP_JOINT_SPEED = 3.0  # rad/s, where the URDF allows more
_SINGULAR = (
    0.04  # m: directions that the joints move the tool less than this in a radian are damped
)
_BRAKING_TIME = 0.05  # s: a joint is always at least this far from its limit
_LEASH = 0.05  # rad: the targets wait for a joint that has fallen so far behind


class Servo:
    """It stops at joint limits, slows into singularities, and pushes with a limited force."""

    def __init__(self, sim: Simulation, name: str, tool: str) -> None:
        self.tool, self._sim, self._robot = tool, sim, sim.robots[name]
        self.joints = [j for j in self._robot.chain(tool) if j in self._robot.driven_joints]
        limits = np.array([self._robot.limits[joint] for joint in self.joints]).reshape(-1, 4)
        self._lower, self._upper = limits[:, 0], limits[:, 1]
        self._top_speeds = np.minimum(limits[:, 2], _TOP_JOINT_SPEED)
        self._max_force = sim.scene.robots[name].max_tool_force
        self._carried = carried_robots(sim.engine.model, name)
        self._wanted, self._twist, self._until = np.zeros(6), np.zeros(6), 0.0
        self._targets: Array | None = None
        self._blocked: Array | None = None  # the direction in which it has met too much force

    def set_twist(self, twist: ArrayLike, time: float, link: str | None = None) -> None:
        """Linear and angular velocity of the tool's origin, in world axes or in a link's."""
        vector = checked_vector(twist, 6).clip(-1e6, 1e6)
        if not self.joints:
            raise SceneError(f"no driven joint moves {self.tool!r}")
        if link is not None:
            rotation = pin.Quaternion(self._robot.link_pose(link).quaternion).matrix()
            vector = (vector.reshape(2, 3) @ rotation.T).ravel()
        self._wanted, self._until = _at_most(vector * _WEIGHTS, _TOP_SPEED), time + TIMEOUT
        if self._targets is None and vector.any():
            self._targets = self._positions()

    @property
    def active(self) -> bool:
        """Whether it is commanding the joints."""
        return self._targets is not None

    def stop(self) -> None:
        """At once, holding the pose that it has reached."""
        if self._targets is not None:
            self._drive(self._targets, np.zeros(len(self.joints)))
        self._targets, self._twist = None, np.zeros(6)

    def update(self, time: float, timestep: float) -> None:
        """Move the joints' targets on by one step."""
        if self._targets is None:
            return
        wanted = self._wanted * (time < self._until - 1e-9)
        self._twist = self._twist + _at_most(wanted - self._twist, _ACCELERATION * timestep)
        positions, excess = self._positions(), self._guard()
        self._targets += (positions - self._targets) * excess
        if not (wanted.any() or self._twist.any() or excess):
            self.stop()
            return
        speeds = self._joint_speeds(self._targets, positions, timestep)
        self._targets += speeds * timestep
        self._drive(self._targets, speeds)

    def _guard(self) -> float:
        """Halt a twist that presses too hard. Returns the share of the force that is too much.

        Stiff drives would press with all that they have within a step. So the direction stays
        blocked for as long as the contact lasts, and the drives give back the excess.
        """
        engine, heading = self._sim.engine, _at_most(self._twist * 1e12, 1.0)
        own = np.any([self._sim.select(robot) for robot in self._carried], axis=0)
        outside = pin.Force(engine.contact_sums()[own].sum(axis=0))
        tool = pin.SE3(np.eye(3), self._robot.link_pose(self.tool).position)
        wrench = tool.actInv(outside).vector / _WEIGHTS
        if -wrench @ heading > self._max_force:
            self._blocked = heading
        if self._blocked is None or (force := -wrench @ self._blocked) < 0.05 * self._max_force:
            self._blocked = None
            return 0.0
        if heading @ self._blocked > 0.1:
            self._twist = np.zeros(6)
        return 0.5 * (1 - self._max_force / force) if force > 1.05 * self._max_force else 0.0

    def _joint_speeds(self, targets: Array, positions: Array, timestep: float) -> Array:
        """Damped least squares, then slowed as a whole, so that the tool keeps its direction."""
        jacobian = self._robot.jacobian(self.tool, self.joints) * _WEIGHTS[:, None]
        left, values, right = np.linalg.svd(jacobian, full_matrices=False)
        speeds = right.T @ (values / np.maximum(values, _SINGULAR) ** 2 * (left.T @ self._twist))
        room = np.where(speeds > 0, self._upper - targets, targets - self._lower)
        room = np.minimum(room, _LEASH - np.sign(speeds) * (targets - positions)).clip(0)
        allowed = np.minimum(self._top_speeds, room / max(_BRAKING_TIME, timestep))
        moving = np.abs(speeds) > 1e-3 * np.abs(speeds).max()
        speeds *= np.min(allowed[moving] / np.abs(speeds[moving]), initial=1.0)
        return speeds.clip(-allowed, allowed)

    def _positions(self) -> Array:
        position = self._robot.position
        return np.array([position[joint] for joint in self.joints])

    def _drive(self, targets: Array, speeds: Array) -> None:
        """With the robot's weight fed forward, a drive's error stands for outside forces alone."""
        efforts = self._robot.bias_efforts(self.joints)
        columns = np.clip([targets, speeds, efforts], -LARGEST_COMMAND, LARGEST_COMMAND)
        self._robot.drive(*(dict(zip(self.joints, c.tolist(), strict=True)) for c in columns))


def _at_most(vector: Array, length: float) -> Array:
    return vector * min(1.0, length / max(float(np.linalg.norm(vector)), 1e-300))
