"""The keys that give a shape. Each kind in `scene.shapes` has one."""

from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import create_model, model_validator

from contactsim.scene.schema.placing import Placed
from contactsim.scene.schema.values import Sizes
from contactsim.scene.section import Positive
from contactsim.scene.shapes.kinds import SHAPES

if TYPE_CHECKING:
    _Sizes = Placed
else:
    _Sizes = create_model(
        "Sizes", __base__=Placed, **{name: (kind.key | None, None) for name, kind in SHAPES.items()}
    )


class Sized(_Sizes):
    """Keys that may give a primitive shape."""

    @property
    def primitive(self) -> tuple[str, tuple[float, ...]] | None:
        """The kind of shape that it states, and its size. A mesh is not one."""
        for kind in SHAPES:
            if (size := getattr(self, kind)) is not None:
                return kind, tuple(np.atleast_1d(size).tolist())
        return None


class Shaped(Sized):
    """Keys that give one shape: a primitive or a mesh."""

    kinds: ClassVar[tuple[str, ...]] = (*SHAPES, "mesh")
    mesh: str | None = None
    scale: Positive | Sizes = 1.0

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in self.kinds) != 1:
            raise ValueError(f"give exactly one shape: {', '.join(self.kinds)}")
        if self.mesh is None and self.scale != 1.0:
            raise ValueError("only a mesh takes a scale")
        return self
