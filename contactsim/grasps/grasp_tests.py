"""The tests of DefGraspSim (Huang et al., 2022): pick-up, reorientation, shaking and twisting.

They run in the hand's own frame. So the hand stands still, and the object bears its weight and the
inertial force of the hand's acceleration.
"""

import math
from typing import Any

import numpy as np
import pinocchio as pin

from contactsim.engine.engine import Snapshot
from contactsim.grasps.isolation import Closing, hold, is_suction, squeeze
from contactsim.numerics.compiler import Array
from contactsim.runtime.catalogue import pose_of
from contactsim.scene.description import transformed
from contactsim.simulation import Simulation

HARDEST = 100.0  # m/s²: of the shaking, and of the twisting at the object's radius of gyration
_SHIFT, _TURN = 0.5, 0.5  # radii of gyration, and rad: an object that moves so far is lost
_RAMP = 1.0  # s: to close, to turn full circle, or to reach the hardest acceleration
_WEAKEST, _EASING = 0.005, 3.0  # the least share of the effort that is tried, and the s to it
_BORNE = 0.01  # the share of its weight that may be out of balance, while it counts as held


class Rig:
    """A hand that holds an object."""

    def __init__(self, sim: Simulation, thing: str, closing: Closing, moved: pin.SE3) -> None:
        """The object is `moved` from where its scene has it."""
        self._sim, self._name, self._closing = sim, thing, closing
        self._soft = sim.soft_bodies.get(thing)
        self._mass = (self._soft or sim.bodies[thing]).mass
        if self._soft:
            self._soft.place(transformed(moved, self._soft.vertices))
        else:
            sim.bodies[thing].place(*np.split(pin.SE3ToXYZQUAT(moved * self._pose()), [3]))
        self.radius = math.sqrt(np.trace(self._inertia()) / 2 / self._mass)
        """m, of gyration."""

    def is_clear(self) -> bool:
        """Whether the open hand is, of the object."""
        self._sim.step()
        return self._sim.stats.penetration < 0.05 * self.radius

    def close(self, approach: Array, gravity: Array) -> float:
        """Until the grip has settled, which it returns. The hand has an `approach` in m/s.

        Meanwhile the object drags with up to its weight, as if on a table. Without that, the
        first finger to touch it would bat it away.
        """
        sim, grips, thing = self._sim, [0.0], self._soft or self._sim.bodies[self._name]
        weight = self._mass * float(np.linalg.norm(gravity))

        def step(velocity: Array) -> None:
            drag = self._mass * (velocity - thing.velocity) / (2 * sim.timestep)
            sim.apply_wrench(self._name, drag / max(float(np.linalg.norm(drag)) / weight, 1))
            sim.step()

        for share in self._ramp(_RAMP / 2):
            squeeze(sim, self._closing, share)
            step(-approach * (1 - share))
        for _ in range(20):
            for _ in self._ramp(_RAMP / 10):
                step(np.zeros(3))
            grips.append(self.grip())
            at_rest = np.linalg.norm(thing.velocity) * _RAMP / 10 < _BORNE * self.radius
            if at_rest and abs(grips[-1] - grips[-2]) < _BORNE * grips[-1]:
                break
        hold(sim, self._closing)
        self._closed = sim.snapshot(), self._pose()
        self._held = self._pose()
        return grips[-1]

    def grip(self) -> float:
        """N: the cups' pull, or half the sum of the normal forces: each of two fingers' own."""
        if is_suction(self._sim, self._closing):
            return float(sum(np.linalg.norm(c.force) for c in self._sim.suction_cups.values()))
        contacts = self._sim.contacts
        own = [pair.count(self._name) == 1 for pair in contacts.pairs]
        return float((contacts.forces * contacts.normals)[own].sum() / 2)

    def pick_up(self, gravity: Array, play: float) -> bool:
        """Whether it comes to bear the object's weight, which grows from nothing.

        The object may first settle by a `play` in m, as one that is caged does.
        """
        calm = 0.0  # s
        for t in 3 * self._ramp(3 * _RAMP):
            if not self._bears(min(4 * t, 1) * gravity, play=play):
                return False
            calm = (calm + self._sim.timestep) * self._is_balanced(gravity)
            if calm > _RAMP / 5:
                self._lifted = self._sim.snapshot(), self._pose()
                return True
        return False

    def least_grip(self, gravity: Array) -> float:
        """N: the grip is eased until the object slips."""
        self._return_to(*self._lifted)
        least = self.grip()
        for t in self._ramp(_EASING):
            squeeze(self._sim, self._closing, _WEAKEST**t)
            if not self._bears(gravity):
                break
            least = self.grip() if self._is_balanced(gravity) else least
        return least

    def reorient(self, gravity: Array) -> tuple[bool, list[tuple[float, float]]]:
        """Whether it holds through a circle about each level axis, and its `peaks` on the way."""
        self._return_to(*self._lifted)
        peaks = [self.peaks()]
        for axis in np.linalg.svd(gravity[None])[2][1:]:
            for eighth in np.array_split(2 * math.pi * self._ramp(_RAMP), 8):
                if not all(self._bears(pin.exp3(angle * axis) @ gravity) for angle in eighth):
                    return False, peaks
                peaks.append(self.peaks())
        return True, peaks

    def peaks(self) -> tuple[float, float]:
        """A soft object's von Mises stress in Pa, and its strain."""
        return (self._soft.peak_stress, self._soft.peak_strain) if self._soft else (0.0, 0.0)

    def weakest(self, axes: Array, twist: bool) -> float:
        """m/s² or rad/s²: the least, over both ways of each axis, of the most that it imparts."""
        least = hardest = HARDEST / (self.radius if twist else 1)
        for way in (*axes, *-axes):
            self._return_to(*self._closed)
            inertia, most = way @ self._inertia() @ way if twist else self._mass, 0.0
            for t in self._ramp(_RAMP):
                load = hardest * t**2 * way
                held = self._bears(0 * way, load) if twist else self._bears(load)
                most = max(most, -self._wrench()[twist] @ way / inertia)
                if not held or most > least:
                    break
            least = least if held and most > 0.95 * hardest else min(least, most)
        return float(least)

    def _return_to(self, snapshot: Snapshot, pose: pin.SE3) -> None:
        self._sim.restore(snapshot)
        self._held = pose

    def _ramp(self, seconds: float) -> Array:
        return np.linspace(0, 1, max(round(seconds / self._sim.timestep), 8) + 1)[1:]

    def _bears(self, linear: Array, angular: Array | None = None, play: float = 0.0) -> bool:
        """Step with the load that would give it these accelerations. Whether it is still there."""
        torque = np.zeros(3) if angular is None else self._inertia() @ angular
        self._sim.apply_wrench(self._name, self._mass * linear, torque)
        self._sim.step()
        moved = self._held.actInv(self._pose())
        shift, turn = np.linalg.norm([moved.translation, pin.log3(moved.rotation)], axis=1)
        return bool(shift < _SHIFT * self.radius + play and turn < _TURN)

    def _is_balanced(self, gravity: Array) -> bool:
        (force, torque), weight = self._wrench(), self._mass * gravity
        left = np.linalg.norm([force + weight, torque / self.radius])
        return bool(left < _BORNE * np.linalg.norm(weight))

    def _pose(self) -> pin.SE3:
        return pin.XYZQUATToSE3(pose_of(self._sim, self._name))

    def _wrench(self) -> tuple[Array, Array]:
        """Of the hand on the object, about its centre of mass."""
        force, torque = self._sim.contact_wrench(self._name)
        offset = self._sim.engine.model.parts[self._name].offset
        lever = np.zeros(3) if self._soft else self._pose().rotation @ offset.inverse().translation
        torque = torque - pin.skew(lever) @ force
        for cup in self._sim.suction_cups.values():
            arm = cup.points[1:].mean(axis=0) - self._pose().translation - lever
            force, torque = force + cup.force, torque + pin.skew(arm) @ cup.force
        return force, torque

    def _inertia(self) -> Array:
        """(3, 3), kg m², about its centre of mass, in world axes."""
        engine = self._sim.engine
        if soft := engine.model.soft_bodies.get(self._name):
            arms = engine.state.nodes[soft.blocks] - self._pose().translation
            moments = arms.T * soft.node_mass @ arms
            return np.trace(moments) * np.eye(3) - moments
        body = engine.model.bodies[self._name]
        axes = engine.motion.frames["rotation"][body.part.frame]
        return axes @ body.inertia @ axes.T


def evaluate(sim: Simulation, pose: list[float], setup: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Grasp` that puts the link `setup["tool"]` at a pose in the user's scene."""
    tool = pin.XYZQUATToSE3(pose_of(sim, setup["tool"]))
    moved = tool * pin.XYZQUATToSE3(pose).inverse()
    rig = Rig(sim, setup["thing"], setup["closing"], moved)
    gravity = moved.rotation @ setup["gravity"]
    if not rig.is_clear():
        return {"error": "the open hand overlaps the object"}
    grip = rig.close(np.array(setup["approach"]), gravity)
    if not rig.pick_up(gravity, setup["play"]):
        return {"grip": grip}
    reoriented, peaks = rig.reorient(gravity)
    stress, strain = np.max(peaks, axis=0) if setup["thing"] in sim.soft_bodies else (None, None)
    return {
        "picked_up": True,
        "reoriented": reoriented,
        "grip": grip,
        "least_grip": rig.least_grip(gravity),
        "shake": rig.weakest(tool.rotation.T, twist=False),
        "twist": rig.weakest(tool.rotation.T, twist=True),
        "peak_stress": stress,
        "peak_strain": strain,
    }
