"""Finds the shape of an open hand, and the way that it points and closes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pinocchio as pin
import trimesh

from contactsim.errors import SceneError
from contactsim.grasps.isolation import Closing, is_suction, squeeze
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array
from contactsim.rendering.meshes import meshes_of
from contactsim.runtime.catalogue import pose_of
from contactsim.scene.description import placement, transformed
from contactsim.simulation import Simulation


class Hand(NamedTuple):
    """An open one, in its own axes: x is the way that it closes, and z the way that it points."""

    palm: str  # the last link that all its fingers are on
    pose: pin.SE3  # of those axes, whose origin is between its fingertips, or amid its cups
    length: float  # m, of the fingers, or the radius of a cup
    shapes: list[Array]  # (n, 3) each, m: the points of the fingers' and the palm's
    arm: list[str]  # the links that carry it, and that can collide


def surfaces_of(sim: Simulation, name: str) -> list[trimesh.Trimesh]:
    """Those of a link or an object, in world axes."""
    model = sim.engine.model
    if body := model.soft_bodies.get(name):
        triangles = model.appearance.soft[model.part_index[name]].triangles
        points = body.drawn_points(sim.engine.state.nodes).copy()
        return [trimesh.Trimesh(points, triangles, process=False)]
    pose = pin.XYZQUATToSE3(pose_of(sim, name))
    return [
        trimesh.Trimesh(
            transformed(pose * solid.origin, mesh.points), mesh.triangles, process=False
        )
        for solid in model.parts[name].solids
        for mesh in meshes_of(solid)
    ]


def find_hand(sim: Simulation, closing: Closing) -> Hand:
    """That of a scene in which it is empty."""
    parts = sim.engine.model.parts
    shapes = {k: list[Array](own.vertices for own in surfaces_of(sim, k)) for k in parts}
    if is_suction(sim, closing):
        cups = [sim.scene.suction_cups[name] for name in closing]
        rims = [
            pin.XYZQUATToSE3(pose_of(sim, cup.mount)) * placement(cup.position, cup.rpy)
            for cup in cups
        ]
        pose = pin.SE3(rims[0].rotation, np.mean([rim.translation for rim in rims], axis=0))
        fingers, palm, length = [cup.mount for cup in cups], cups[0].mount, cups[0].radius
    else:
        fingers, palm, pose, length = _fingers(sim, closing)
    links = [link.name for link in sim.engine.model.robots.links]
    frames = {name: {parts[k].frame for k in _lineage(parts, name)} for name in links}
    near = {*fingers, *(name for name in links if parts[palm].frame in frames[name])}
    own = [shape for name in sorted(near) for shape in shapes[name]]
    own += [cup.points for cup in sim.suction_cups.values()]
    arm = [name for name in links if shapes[name] and name not in near]
    return Hand(palm, pose, length, [transformed(pose.inverse(), shape) for shape in own], arm)


def _lineage(parts: Mapping[str, Part], name: str | None) -> list[str]:
    """A link, its parent, and so on."""
    return [name, *_lineage(parts, parts[name].parent)] if name and name in parts else []


def _fingers(sim: Simulation, closing: Closing) -> tuple[list[str], str, pin.SE3, float]:
    """The parts that move as it closes, and from them the first fields of a `Hand`."""
    paths = _closing_paths(sim, closing)
    travel = {name: np.abs(path - path[0]).max() for name, path in paths.items()}
    if (most := max(travel.values(), default=0)) < 1e-6:
        raise SceneError(f"{', '.join(closing)} does not move the hand; change that with --close")
    fingers = [name for name in paths if travel[name] > 0.1 * most]
    palm, points = _palm(sim, fingers), np.concatenate([paths[k] for k in fingers], axis=1)
    middle = np.mean([paths[name].mean(axis=(0, 1)) for name in fingers], axis=0)
    ahead = middle - pose_of(sim, palm)[:3] + 1e-6 * np.array([0.01, 0.02, -1])  # down, if in doubt
    axes = axes_along(_across(points[-1] - points[0], ahead / np.linalg.norm(ahead)), ahead)
    reach = (points[0] - middle) @ axes[:, 2]
    return fingers, palm, pin.SE3(axes, middle + reach.max() * axes[:, 2]), float(np.ptp(reach))


def _closing_paths(sim: Simulation, closing: Closing) -> dict[str, Array]:
    """(times, points, 3), m: of each part that has a shape, while the hand closes for 1 s."""
    paths = defaultdict[str, list[Array]](list)
    for share in np.linspace(0, 1, 11):
        if share:
            squeeze(sim, closing, share)
            sim.step(max(round(0.1 / sim.timestep), 1))
        for name in sim.engine.model.parts:
            if surfaces := surfaces_of(sim, name):
                paths[name].append(np.vstack([own.vertices for own in surfaces]))
    sim.reset()
    return {name: np.array(path) for name, path in paths.items()}


def _palm(sim: Simulation, fingers: list[str]) -> str:
    parts, soft = sim.engine.model.parts, sim.scene.soft_bodies
    roots = [
        (soft[k].mount or soft[k].attach[0].to) if k in soft else parts[k].parent for k in fingers
    ]
    first, *others = (own for root in roots if (own := _lineage(parts, root)))
    return next((name for name in first if all(name in own for own in others)), first[0])


def _across(moves: Array, ahead: Array) -> Array:
    """The line that (n, 3) moves lie along, or else their chief direction square to `ahead`."""
    _, sizes, ways = np.linalg.svd(moves, full_matrices=False)
    sideways = moves - np.outer(moves @ ahead, ahead)
    return ways[0] if sizes[1] < 0.3 * sizes[0] else np.linalg.svd(sideways, False)[2][0]


def axes_along(x: Array, z: Array) -> Array:
    """(3, 3), as columns: x as it is, and the nearest to z that is square to it."""
    x, y = (v / np.linalg.norm(v) for v in (x, np.cross(z, x)))
    return np.column_stack([x, y, np.cross(x, y)])
