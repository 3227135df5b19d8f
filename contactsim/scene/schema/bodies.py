"""The keys of rigid bodies and their shapes."""

from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from contactsim.scene.schema.placing import Moving, Placed, Surface
from contactsim.scene.schema.values import Sizes, Triple
from contactsim.scene.section import NonNegative, Positive


class Shaped(Placed):
    kinds: ClassVar[tuple[str, ...]]
    box: Sizes | None = None
    sphere: Positive | None = None
    mesh: str | None = None
    scale: Positive | Sizes = 1.0

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in self.kinds) != 1:
            raise ValueError(f"give exactly one shape: {', '.join(self.kinds)}")
        if self.mesh is None and self.scale != 1.0:
            raise ValueError("only a mesh takes a scale")
        return self


class Shape(Shaped):
    kinds: ClassVar[tuple[str, ...]] = ("box", "sphere", "cylinder", "capsule", "mesh")
    cylinder: tuple[Positive, Positive] | None = None
    capsule: tuple[Positive, NonNegative] | None = None
    density: Positive | None = None


class Body(Shape, Moving, Surface):
    kinds = (*Shape.kinds, "shapes")
    shapes: Annotated[list[Shape], Field(min_length=1)] | None = None
    mass: Positive | None = None
    density: Positive = 1000.0
    inertia: Sizes | tuple[Triple, Triple, Triple] | None = None
    fixed: bool = False

    @model_validator(mode="after")
    def _check_body(self) -> Self:
        if self.fixed:
            self._check_still("it is fixed")
        if np.ndim(inertia := np.array(self.inertia)) == 2 and not (
            np.allclose(inertia, inertia.T, atol=0) and np.linalg.eigvalsh(inertia)[0] > 0
        ):
            raise ValueError("its inertia is not symmetric and positive definite")
        return self
