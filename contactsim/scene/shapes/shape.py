"""What a kind of shape says of itself. Most of it follows from its surface."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.spatial

from contactsim.errors import SceneError
from contactsim.numerics.compiler import Array
from contactsim.scene.meshes.mass import Bulk, solid_bulk
from contactsim.scene.meshes.surface import make_surface
from contactsim.scene.meshes.tetrahedra import TetMesh, filled_mesh
from contactsim.scene.shapes.cores import Core, Drum, hull_core

Size = tuple[float, ...]
"""The numbers after a shape's key, in m."""


class Stock(NamedTuple):
    """One of the shapes that RViz has."""

    kind: Literal["CUBE", "SPHERE", "CYLINDER"]
    sides: Size  # of the box around it
    height: float = 0.0  # of its middle, along z


class Shape(ABC):
    """A kind of primitive. Each method takes the size that a scene or a URDF gives it."""

    key: Any  # the type of its size in a scene: a number, or a tuple of them
    attributes: tuple[str, ...] = ()  # that give its size in a URDF; without any, it is not read
    smooth = False  # whether the viewer hides the edges between its triangles

    @abstractmethod
    def surface(self, size: Size) -> Any:
        """A closed `trimesh.Trimesh`. That library is slow to import, so do it here."""

    @abstractmethod
    def cores(self, size: Size) -> list[Core] | Drum:
        """What collides."""

    def bulk(self, size: Size) -> Bulk:
        """Its volume, centre, and inertia for each kg."""
        return solid_bulk(np.array(self.surface(size).triangles))

    def tetrahedra(self, size: Size, cell_size: float | None) -> TetMesh:
        """As a soft body."""
        surface = make_surface(np.array(self.surface(size).triangles))
        return filled_mesh(type(self).__name__.lower(), surface, cell_size)

    def stock(self, size: Size) -> list[Stock]:
        """What RViz draws. If nothing, it is sent the surface."""
        return []


class Convex(Shape):
    """The hull of some points."""

    @abstractmethod
    def points(self, size: Size) -> Array:
        """(n, 3)."""

    def surface(self, size: Size) -> Any:
        import trimesh

        return trimesh.convex.convex_hull(self._corners(size))

    def cores(self, size: Size) -> list[Core]:
        return [hull_core(self._corners(size))]

    def _corners(self, size: Size) -> Array:
        points = np.array(self.points(size), float)
        try:
            return points[scipy.spatial.ConvexHull(points).vertices]
        except scipy.spatial.QhullError:
            raise SceneError(f"a {type(self).__name__.lower()} of size {size} is flat") from None
