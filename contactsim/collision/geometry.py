"""All that collision detection reads and scribbles on."""

from typing import NamedTuple

import numpy as np

from contactsim.collision.broad import Tree, make_tree
from contactsim.collision.difference import Difference, make_difference
from contactsim.collision.patch import Patch, make_patch
from contactsim.collision.shapes import POLYTOPE, SHAPE, Hulls, Surfaces
from contactsim.collision.skin import BOUND
from contactsim.numerics.compiler import Array

PROBE = np.dtype(
    [
        ("beyond", int),  # a bit for each side of the rigid shape's box that the node is far past
        ("distance", float),  # m, to the shape's core; NaN until needed
        ("normal", float, 3),
    ],
    align=True,
)


class Geometry(NamedTuple):
    shapes: Array  # of SHAPE: soft bodies, then rigid shapes, then the ground
    pieces: Array  # of SHAPE: those of the compounds
    group: Array  # (parts,): 0 for all plain objects; the rest have one each, counted from 1
    allowed: Array  # (groups, groups), which may collide
    hulls: Hulls
    surfaces: Surfaces

    def movable(self) -> "Geometry":
        """A copy, whose shapes the kernels may move."""
        return self._replace(shapes=self.shapes.copy(), pieces=self.pieces.copy())


class Scratch(NamedTuple):
    tree: Tree
    difference: Difference
    patch: Patch
    feature: Array  # (1,) of SHAPE: the soft feature at hand, as a polytope
    probes: Array  # (nodes,) of PROBE: each soft node against the rigid shape at hand
    bounds: Array  # of BOUND, one for each of `Surfaces.branches`
    refitted: Array  # (soft bodies,): whether those are up to date


def make_scratch(geometry: Geometry) -> Scratch:
    surfaces, tree = geometry.surfaces, make_tree(len(geometry.shapes))
    feature = np.zeros(1, SHAPE)
    feature["kind"], feature["rotation"] = POLYTOPE, np.eye(3)
    probes, bounds = np.zeros(len(surfaces.held), PROBE), np.zeros(len(surfaces.branches), BOUND)
    refitted = np.zeros(len(surfaces.roots), bool)
    return Scratch(tree, make_difference(), make_patch(), feature, probes, bounds, refitted)
