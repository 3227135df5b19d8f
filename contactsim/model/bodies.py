"""Rigid objects: their shapes, mass properties and starting motion."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array
from contactsim.scene import schema
from contactsim.scene.assets import find_file
from contactsim.scene.description import Solid, placement
from contactsim.scene.surfaces import read_hull


class RigidBody(NamedTuple):
    """A free body's frame is at its centre of mass."""

    part: Part
    mass: float
    inertia: Array  # (3, 3), about the centre of mass
    pose: Array  # (7,), of the frame
    velocity: Array  # (2, 3), linear and angular, of the frame


def build_body(name: str, body: schema.Body, frame: int, folder: Path) -> RigidBody:
    """`frame` is used only if the body is free."""
    solid, pose = _solid(body, folder), placement(body.position, body.rpy)
    volume, centre, gyration = _mass_properties(solid)
    mass = body.mass or body.density * volume
    inertia = mass * gyration if body.inertia is None else np.array(body.inertia)
    frame, offset = (0, pose) if body.fixed else (frame, placement(-centre))
    spin = np.array(body.angular_velocity)
    return RigidBody(
        Part(name, frame, offset, (solid,), body.friction, body.restitution),
        mass,
        np.diag(inertia) if inertia.ndim == 1 else inertia,
        pin.SE3ToXYZQUAT(pose * placement(centre)),
        np.array([body.velocity + np.cross(spin, pose.rotation @ centre), spin]),
    )


def _solid(body: schema.Body, folder: Path) -> Solid:
    if body.mesh is not None:
        scale = tuple(np.broadcast_to(body.scale, 3).tolist())
        return Solid("mesh", scale, path=find_file(body.mesh, folder, {}))
    kind = next(shape for shape in body.shapes if getattr(body, shape) is not None)
    return Solid(kind, tuple(np.atleast_1d(getattr(body, kind)).tolist()))


def _mass_properties(solid: Solid) -> tuple[float, Array, Array]:
    """The volume, the centre of mass, and the inertia about it for each kilogram."""
    if solid.path is not None:
        hull = read_hull(solid.path, solid.size)
        return hull.volume, hull.center_mass, hull.moment_inertia / hull.volume
    if solid.kind == "box":
        return math.prod(solid.size), np.zeros(3), pin.Inertia.FromBox(1.0, *solid.size).inertia
    radius, length = (*solid.size, 0.0)[:2]
    volume = math.pi * radius**2 * length
    if solid.kind == "cylinder":
        return volume, np.zeros(3), pin.Inertia.FromCylinder(1.0, radius, length).inertia
    volume += 4 / 3 * math.pi * radius**3  # a sphere is a capsule of no length
    return volume, np.zeros(3), pin.Inertia.FromCapsule(1.0, radius, length).inertia
