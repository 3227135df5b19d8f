"""The polytopes of all shapes, as the kernels read them."""

import numpy as np

from contactsim.collision.shapes import Hulls
from contactsim.scene.shapes.polytopes import Polytope, faceless


class HullTable:
    """Collects polytopes into `Hulls`."""

    def __init__(self) -> None:
        self._polytopes = [faceless(np.zeros((0, 3)))]
        self._vertices, self._faces = 0, 0

    def add(self, polytope: Polytope) -> tuple[int, int, int, int]:
        """Returns its range of vertices, and its range of faces."""
        first_vertex, first_face = self._vertices, self._faces
        self._polytopes.append(polytope._replace(loops=polytope.loops + first_vertex))
        self._vertices += len(polytope.vertices)
        self._faces += len(polytope.normals)
        return first_vertex, self._vertices, first_face, self._faces

    def finish(self) -> Hulls:
        """All that were added, as compiled code takes them."""
        vertices, normals, sizes, loops = map(np.concatenate, zip(*self._polytopes, strict=True))
        return Hulls(vertices, normals, np.concatenate([[0], np.cumsum(sizes)]), loops)
