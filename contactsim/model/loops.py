"""Closed loops: where their anchors are, and a starting pose that closes them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from contactsim.dynamics.tables import LOOP
from contactsim.errors import Named, SceneError, within
from contactsim.model.bodies import RigidBody
from contactsim.model.joints import coupled
from contactsim.model.parts import WORLD, Part
from contactsim.model.robots import Robots
from contactsim.numerics.compiler import Array
from contactsim.scene import schema
from contactsim.scene.description import placement

_CLOSED = 1e-7  # m or rad
_SLOPPY = 1e-4  # m or rad: what the rounding of a URDF's numbers may leave open
Locator = Callable[[Array], Mapping[str, pin.SE3]]  # coordinates to the parts' world poses


class Loop(NamedTuple):
    """Two parts that are joined at a point, or welded."""

    parts: tuple[str, str]
    anchors: tuple[pin.SE3, pin.SE3]  # each in its part's axes
    weld: bool

    def error(self, poses: Mapping[str, pin.SE3]) -> Array:
        """(6,), m and rad: how far it is open, with its parts at these poses."""
        a, b = (poses[part] * anchor for part, anchor in zip(self.parts, self.anchors, strict=True))
        return np.r_[a.translation - b.translation, self.weld * pin.log3(a.rotation.T @ b.rotation)]


def build_loops(
    scene: schema.Scene,
    robots: Robots,
    bodies: Mapping[str, RigidBody],
    joints: Array,
    start: Array,
) -> tuple[dict[str, Loop], Array]:
    """The loops, and the starting coordinates with passive joints moved to close them."""
    rigid = [WORLD, *robots.links, *(body.part for body in bodies.values())]
    parts = Named("link or body", {part.name: part for part in rigid})
    for name, given in scene.loops.items():
        with within(f"loops.{name}"):
            if len({parts[part].frame for part in given.parts}) == 1:
                raise SceneError("{} and {} cannot move apart anyway".format(*given.parts))

    def locate(coordinates: Array) -> dict[str, pin.SE3]:
        frames = starting_frames(robots, bodies, coordinates)
        return {part.name: frames[part.frame] * part.offset for part in rigid}

    loops = {name: _loop(given, locate(start)) for name, given in scene.loops.items()}
    return loops, _closed(loops, locate, robots, joints, start) if loops else start


def starting_frames(
    robots: Robots, bodies: Mapping[str, RigidBody], coordinates: Array
) -> list[pin.SE3]:
    """Each frame's pose, with the free bodies at their start."""
    data = robots.pinocchio.createData()
    pin.forwardKinematics(robots.pinocchio, data, coordinates)
    free = (pin.XYZQUATToSE3(body.pose) for body in bodies.values() if body.part.frame)
    return [*(pose.copy() for pose in data.oMi), *free]


def _loop(given: schema.Loop, poses: Mapping[str, pin.SE3]) -> Loop:
    own, (a, b) = placement(given.anchor), given.parts
    as_it_stands = poses[b].actInv(poses[a] * own)
    other = as_it_stands if given.other_anchor is None else placement(given.other_anchor)
    return Loop(given.parts, (own, other), given.weld is not None)


def _closed(
    loops: Mapping[str, Loop], locate: Locator, robots: Robots, joints: Array, start: Array
) -> Array:
    """Joints that were given a position stay there if they can, and else take it as a hint."""
    from scipy.optimize import least_squares

    def moved(values: Array, free: Array) -> Array:
        coordinates = start.copy()
        coordinates[joints["coordinate"][free]] = values
        coordinates[joints["coordinate"]] = coupled(coordinates[joints["coordinate"]], joints)
        return coordinates

    def errors(coordinates: Array) -> Array:
        poses = locate(coordinates)
        return np.array([loop.error(poses) for loop in loops.values()])

    passive = np.array([j.scene.passive for j in robots.joints.values()], bool)
    passive &= (joints["leader"] < 0) & (joints["lower"] < joints["upper"])
    unstated = np.array([j.scene.position is None for j in robots.joints.values()], bool)
    best = start
    for free, enough in ((passive & unstated, _CLOSED), (passive, _SLOPPY)):
        if free.any() and np.abs(errors(best)).max() > enough:
            limits = joints["lower"][free], joints["upper"][free]
            guess = np.clip(start[joints["coordinate"][free]] + 1e-3, *limits)  # off a dead centre
            fit = least_squares(
                lambda x, free: errors(moved(x, free)).ravel(),
                guess,
                bounds=limits,
                gtol=1e-15,
                args=(free,),
            )
            best = moved(fit.x, free)
    for name, error in zip(loops, np.abs(errors(best)), strict=True):
        if error.max() > _SLOPPY:
            by = f"{np.linalg.norm(error[:3]):.2g} m and {np.linalg.norm(error[3:]):.2g} rad"
            raise SceneError(f"loops.{name}: open by {by} at the start; no passive joints close it")
    return best


def loop_table(loops: Mapping[str, Loop], parts: Mapping[str, Part]) -> Array:
    """(loops,) of LOOP."""
    table = np.zeros(len(loops), LOOP)
    for row, loop in zip(table, loops.values(), strict=True):
        row["weld"] = loop.weld
        for side, (name, anchor) in enumerate(zip(loop.parts, loop.anchors, strict=True)):
            part = parts.get(name, WORLD)
            row["frames"][side], pose = part.frame, part.offset * anchor
            row["anchors"][side], row["rotations"][side] = pose.translation, pose.rotation
    return table
