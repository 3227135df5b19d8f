"""The keys of soft bodies, their materials, regions, cavities and attachments."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from contactsim.fem.conditions import ATMOSPHERE
from contactsim.fem.laws import LAWS
from contactsim.scene.schema.placing import Friction, Moving
from contactsim.scene.schema.shapes import Shaped, Sized
from contactsim.scene.schema.values import Colour, Level, Name, Sizes, Triple
from contactsim.scene.section import NonNegative, Number, Positive, Section
from contactsim.scene.shapes.kinds import SHAPES

_RUBBER = 0.49  # Poisson's ratio by default, where coefficients are given
_OF_SOLIDS = "cavities", "pressure", "label", "coefficients", "relaxation", "yield_stress"


class Outline(Sized):
    """A shape that picks out a part of a soft body."""

    @property
    def stated_kinds(self) -> list[str]:
        """Those of its keys for a shape that are given."""
        kinds = (*SHAPES, "shapes", "label", "mesh")
        return [kind for kind in kinds if getattr(self, kind, None) is not None]

    @model_validator(mode="after")
    def _check_outline(self) -> Self:
        if len(self.stated_kinds) > 1:
            raise ValueError(f"give only one of {' and '.join(self.stated_kinds)}")
        placed = any(self.position) or any(self.rpy)
        if (placed or type(self) is Outline) and not (
            self.primitive or "mesh" in self.stated_kinds
        ):
            raise ValueError(f"give a shape to place: {', '.join(SHAPES)}")
        return self


class Zone(Outline):
    """A part of a soft body, by one outline or several."""

    shapes: Annotated[list[Outline], Field(min_length=1)] | None = None


class Relaxation(Section):
    """A term of a Prony series: the share of the modulus that fades, and its time in s."""

    share: Annotated[Number, Field(gt=0, lt=1)]
    time: Positive


class Material(Section):
    """What a soft body is made of, in SI units."""

    material: Literal[*LAWS] = "neo_hookean"  # type: ignore[valid-type]
    young: Positive = 1e5
    poisson: Annotated[Number, Field(ge=0, lt=0.5)] = 0.45
    density: Positive = 1000.0
    damping: NonNegative = 0.0
    coefficients: Annotated[list[Number], Field(min_length=1, max_length=4)] | None = None
    relaxation: Annotated[list[Relaxation], Field(max_length=8)] = []
    yield_stress: Positive | None = None

    @property
    def moduli(self) -> tuple[float, float]:
        """Young's, in Pa, and Poisson's ratio: at small strain, and before any relaxation."""
        if not (self.coefficients and LAWS[self.material].takes_coefficients):
            return self.young, self.poisson
        poisson = self.poisson if "poisson" in self.model_fields_set else _RUBBER
        return 4 * self.coefficients[0] * (1 + poisson), poisson

    @model_validator(mode="after")
    def _check_material(self) -> Self:
        stated, takes = self.model_fields_set, LAWS[self.material].takes_coefficients
        if self.coefficients and not takes:
            able = " or ".join(name for name, law in LAWS.items() if law.takes_coefficients)
            raise ValueError(f"coefficients need the material {able} beside them")
        if self.coefficients and "young" in stated:
            raise ValueError("give only one of coefficients and young")
        if takes and not stated & {"coefficients", "young"}:
            raise ValueError(f"the material {self.material} needs coefficients, in Pa")
        if self.coefficients and self.coefficients[0] <= 0:
            raise ValueError("the first of the coefficients must be positive")
        if sum(term.share for term in self.relaxation) >= 1:
            raise ValueError("the shares of relaxation must add up to less than 1")
        return self


class Region(Zone, Material):
    """A zone with a material or a pressure of its own."""

    label: int | None = None
    pressure: Level = 0.0


class Cavity(Zone):
    """Gas in a soft body: in the hollows that its mesh has, or in a shape that is cut out of it."""

    mesh: str | None = None
    scale: Positive | Sizes | None = None
    pressure: Annotated[Level, Field(ge=-ATMOSPHERE)] = 0.0
    sealed: bool = False


class Attachment(Zone):
    """A zone that something holds."""

    to: str
    along: Triple | None = None
    break_force: Positive | None = None
    hinged: bool = False

    @model_validator(mode="after")
    def _check_along(self) -> Self:
        if self.along is not None and not any(self.along):
            raise ValueError("along needs a direction")
        return self


def _as_attachments(value: Any) -> Any:
    """One needs no list, and a name alone no key."""
    items = value if isinstance(value, list) else [value]
    return [{"to": item} if isinstance(item, str) else item for item in items]


class _Meshed(Shaped, Moving, Material):
    """A base of its own, so that `friction` follows: a sweep's journal depends on that order."""

    cell_size: Positive | None = None


class SoftBody(Friction, _Meshed):
    """A soft object."""

    kinds = (*Shaped.kinds, "cable", "sheet")
    cable: Positive | tuple[Positive, Positive] | None = None
    path: Annotated[list[Triple], Field(min_length=2)] | None = None
    sheet: Sizes | None = None
    thickness: Positive | None = None
    regions: dict[Name, Region] = {}
    cavities: dict[Name, Cavity] = {}
    mount: str | None = None
    color: Colour | None = None
    attach: Annotated[list[Attachment], BeforeValidator(_as_attachments)] = []

    @property
    def is_thin(self) -> bool:
        """Whether it is a cable or a sheet."""
        return bool(self.cable or self.sheet or self.thickness)

    @model_validator(mode="after")
    def _check_thin(self) -> Self:
        if isinstance(self.cable, float) != (self.path is not None):
            raise ValueError("a cable is [radius, length], or else a radius with a path")
        if self.thickness and not self.mesh:
            raise ValueError("only a mesh takes a thickness; a sheet is [x, y, thickness]")
        if not self.is_thin and any(held.hinged for held in self.attach):
            raise ValueError("only a cable or a sheet can be hinged")
        for own in (self, *self.regions.values()) if self.is_thin else ():
            if stated := [key for key in _OF_SOLIDS if getattr(own, key, None)]:
                raise ValueError(f"a cable or a sheet has no {stated[0]}")
        return self

    @model_validator(mode="after")
    def _check_cavities(self) -> Self:
        for name in self.regions.keys() & self.cavities.keys():
            raise ValueError(f"a region and a cavity are both named {name!r}")
        if sum(not cavity.stated_kinds for cavity in self.cavities.values()) > 1:
            raise ValueError(
                "only one cavity can take the hollows; give the others a shape or mesh"
            )
        return self
