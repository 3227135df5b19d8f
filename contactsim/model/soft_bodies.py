"""Soft bodies: their nodes, elements and surfaces."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactsim.collision.shapes import FEATURE, Surfaces
from contactsim.fem.elements import Elements, make_elements
from contactsim.fem.materials import lame_parameters
from contactsim.model.parts import Part
from contactsim.numerics.compiler import Array
from contactsim.scene import schema
from contactsim.scene.assets import find_file
from contactsim.scene.description import placement
from contactsim.scene.surfaces import SURFACE_FORMATS
from contactsim.scene.tetrahedra import (
    TetMesh,
    box_mesh,
    filled_mesh,
    read_tetrahedra,
    sphere_mesh,
    volumes,
)

Feature = tuple[int, ...]  # the nodes of a vertex, edge or triangle, in order


class SoftBody(NamedTuple):
    part: Part
    mesh: TetMesh  # at rest, in its own axes
    node_mass: Array  # (n,), a quarter of each of its elements'
    position: Array  # (n, 3), at the start
    velocity: Array  # (n, 3)
    material: tuple[float, float, float]  # as in `Elements`
    features: dict[Feature, list[int]]  # of its surface, vertices first, with their neighbours
    first: int = 0  # the block of its first node

    @property
    def blocks(self) -> slice:
        return slice(self.first, self.first + len(self.node_mass))


def build_soft_body(name: str, body: schema.SoftBody, folder: Path) -> SoftBody:
    mesh, pose = _mesh(body, folder), placement(body.position, body.rpy)
    quarters = np.repeat(volumes(*mesh) * body.density / 4, 4)
    node_mass = np.bincount(mesh.tetrahedra.ravel(), quarters)
    position = mesh.points @ pose.rotation.T + pose.translation
    arm = position - np.average(position, axis=0, weights=node_mass)
    velocity = body.velocity + np.cross(body.angular_velocity, arm)
    material = (*lame_parameters(body.young, body.poisson), body.damping)
    features = _surface_features(mesh.tetrahedra)
    part = Part(name, friction=body.friction)
    return SoftBody(part, mesh, node_mass, position, velocity, material, features)


def _mesh(body: schema.SoftBody, folder: Path) -> TetMesh:
    if body.box is not None:
        return box_mesh(body.box, body.cell_size)
    if body.sphere is not None:
        return sphere_mesh(body.sphere, body.cell_size)
    path, scale = find_file(str(body.mesh), folder, {}), tuple(np.broadcast_to(body.scale, 3))
    if path.suffix.lower() in SURFACE_FORMATS:
        return filled_mesh(path, scale, body.cell_size)
    return read_tetrahedra(path, scale)


def _surface_features(tetrahedra: Array) -> dict[Feature, list[int]]:
    rows = np.sort(tetrahedra).tolist()
    sides = Counter(side for row in rows for side in itertools.combinations(row, 3))
    triangles = [side for side, count in sides.items() if count == 1]
    neighbours: dict[Feature, set[int]] = defaultdict(set)
    for size, triangle in itertools.product((1, 2, 3), triangles):
        for feature in itertools.combinations(triangle, size):
            neighbours[feature].update(set(triangle) - set(feature))
    return {feature: sorted(nodes) for feature, nodes in neighbours.items()}


def join_elements(bodies: Sequence[SoftBody], blocks: int) -> Elements:
    rest, nodes, material = np.zeros((blocks, 3)), [np.zeros((0, 4), int)], [np.zeros((0, 3))]
    for body in bodies:
        rest[body.blocks] = body.mesh.points
        nodes.append(body.mesh.tetrahedra + body.first)
        material.append(np.tile(body.material, (len(body.mesh.tetrahedra), 1)))
    return make_elements(rest, np.concatenate(nodes), np.concatenate(material))


def join_surfaces(bodies: Sequence[SoftBody]) -> Surfaces:
    rows, neighbours = [], list[int]()
    for body in bodies:
        for nodes, near in body.features.items():
            padded = [body.first + node for node in (*nodes, nodes[-1], nodes[-1])[:3]]
            rows.append((len(nodes), padded, len(neighbours), len(neighbours) + len(near)))
            neighbours += [body.first + node for node in near]
    return Surfaces(np.array(rows, FEATURE), np.array(neighbours, int))
