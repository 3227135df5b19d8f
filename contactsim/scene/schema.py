"""The scene file's keys, types and defaults. SI units, z up."""

from collections import Counter
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from contactsim.scene.section import NO_TRUTH_VALUE, NonNegative, Number, Positive, Section
from contactsim.scene.solver import Solver

Share = Annotated[Number, Field(ge=0, le=1)]
Triple = tuple[Number, Number, Number]
Sizes = tuple[Positive, Positive, Positive]
_SIX = Field(min_length=6, max_length=6)
Spread = NonNegative | tuple[NonNegative, NonNegative] | Annotated[list[NonNegative], _SIX]
Delay = Annotated[Number, Field(ge=0, le=60)]
LARGEST_COMMAND = 1e12
Level = Annotated[Number, Field(ge=-LARGEST_COMMAND, le=LARGEST_COMMAND)]
Seed = Annotated[int, Field(ge=0)]
ORIGIN = (0.0, 0.0, 0.0)


def _check_name(name: str) -> str:
    if not name or "/" in name or name == "ground":
        raise ValueError(f"{name!r} cannot be a name: it is empty, has a '/', or is the ground's")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class Surface(Section):
    friction: NonNegative | None = None
    restitution: Share = 0.0


class Placed(Section):
    position: Triple = ORIGIN
    rpy: Triple = ORIGIN


class Moving(Placed):
    velocity: Triple = ORIGIN
    angular_velocity: Triple = ORIGIN

    def _check_still(self, reason: str) -> None:
        if any(self.velocity) or any(self.angular_velocity):
            raise ValueError(f"it has a velocity, but {reason}")


class Spring(Section):
    stiffness: NonNegative = 0.0
    damping: NonNegative = 0.0
    rest: Number = 0.0


class Joint(Section):
    position: Number | None = None
    stiffness: NonNegative | None = None
    damping: NonNegative | None = None
    passive: bool = False
    rotor_inertia: NonNegative = 0.0
    spring: Spring = Spring()


class Signal(Section):
    rate: Positive | None = None
    noise: Spread = 0.0
    bias: Number | tuple[Number, Number] | Annotated[list[Number], _SIX] = 0.0
    quantisation: Spread = 0.0
    delay: Delay = 0.0
    low_pass: Positive | None = None
    tare: bool = False
    seed: Seed = 0


class Commands(Section):
    joints: list[str] | None = None
    mode: Literal["position", "velocity", "effort"] = "position"


class Gripper(Section):
    joint: str | None = None
    open: Number | None = None
    closed: Number | None = None
    max_effort: Positive | None = None


class Robot(Moving, Surface):
    urdf: str
    xacro_args: dict[str, str | bool] = {}
    packages: dict[str, str] = {}
    base: Literal["fixed", "free"] = "fixed"
    mount: str | None = None
    namespace: str | None = None
    ignore_collisions: list[tuple[str, str]] = []
    joints: dict[str, Joint] = {}
    sensors: dict[str, Signal] = {}
    commands: Commands = Commands()
    gripper: Gripper = Gripper()
    tool: str | None = None
    max_tool_force: Positive = 30.0
    command_delay: Delay = 0.0
    command_dropout: Share = 0.0
    seed: Seed = 0
    watchdog: Positive | None = None

    @model_validator(mode="after")
    def _check_base(self) -> Self:
        if self.base == "fixed":
            self._check_still("its base is not free")
        elif self.mount:
            raise ValueError("a mounted robot cannot have a free base")
        return self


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


class Outline(Placed):
    box: Sizes | None = None
    sphere: Positive | None = None
    cylinder: tuple[Positive, Positive] | None = None

    @property
    def stated_kinds(self) -> list[str]:
        kinds = ("box", "sphere", "cylinder", "shapes", "label")
        return [kind for kind in kinds if getattr(self, kind, None) is not None]

    @model_validator(mode="after")
    def _check_outline(self) -> Self:
        if len(self.stated_kinds) > 1:
            raise ValueError(f"give only one of {' and '.join(self.stated_kinds)}")
        placed = any(self.position) or any(self.rpy)
        if (placed or type(self) is Outline) and not (self.box or self.sphere or self.cylinder):
            raise ValueError("give a box, sphere or cylinder to place")
        return self


class Zone(Outline):
    shapes: Annotated[list[Outline], Field(min_length=1)] | None = None


class Material(Section):
    material: Literal["neo_hookean", "corotational"] = "neo_hookean"
    young: Positive = 1e5
    poisson: Annotated[Number, Field(ge=0, lt=0.5)] = 0.45
    density: Positive = 1000.0
    damping: NonNegative = 0.0


class Region(Zone, Material):
    label: int | None = None
    pressure: Level = 0.0


class Attachment(Zone):
    to: str
    along: Triple | None = None

    @model_validator(mode="after")
    def _check_along(self) -> Self:
        if self.along is not None and not any(self.along):
            raise ValueError("along needs a direction")
        return self


def _as_attachments(value: Any) -> Any:
    """One needs no list, and a name alone no key."""
    items = value if isinstance(value, list) else [value]
    return [{"to": item} if isinstance(item, str) else item for item in items]


class SoftBody(Shaped, Moving, Material):
    kinds = ("box", "sphere", "mesh")
    cell_size: Positive | None = None
    friction: NonNegative | None = None
    regions: dict[Name, Region] = {}
    mount: str | None = None
    attach: Annotated[list[Attachment], BeforeValidator(_as_attachments)] = []


class Loop(Section):
    point: tuple[str, str] | None = None
    weld: tuple[str, str] | None = None
    anchor: Triple = ORIGIN
    other_anchor: Triple | None = None

    @property
    def parts(self) -> tuple[str, str]:
        return self.point or self.weld or ("", "")

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.point is None) == (self.weld is None):
            raise ValueError(
                "give exactly one of point and weld, with the two things that it joins"
            )
        return self


class Sensor(Signal):
    force_torque: str


Count = Annotated[int, Field(ge=1, le=256), NO_TRUTH_VALUE]


class Tactile(Signal, Placed):
    tactile: str
    size: tuple[Positive, Positive]
    cells: tuple[Count, Count] = (8, 8)
    depth: Positive | None = None
    noise: NonNegative | tuple[NonNegative, NonNegative] = 0.0
    bias: Number | tuple[Number, Number] = 0.0
    quantisation: NonNegative | tuple[NonNegative, NonNegative] = 0.0


def _as_sensor(data: Any) -> Sensor | Tactile:
    """Its kind is the key that says where it is."""
    if isinstance(data, dict) and not data.keys() & {"force_torque", "tactile"}:
        raise ValueError(
            f"expected the key force_torque or tactile, among: {', '.join(map(str, data))}"
        )
    return (Tactile if isinstance(data, dict) and "tactile" in data else Sensor).model_validate(
        data
    )


class Move(Section):
    duration: Annotated[NonNegative, Field(le=1e9)]
    position: dict[str, Level] = {}
    effort: dict[str, Level] = {}
    pressure: dict[str, Level] = {}


class Scene(Section):
    version: Literal[1] = 1
    timestep: Annotated[Number, Field(ge=1e-7, le=1)] = 0.001
    gravity: Triple = (0.0, 0.0, -9.81)
    solver: Solver = Solver()
    ground: Surface = Surface()
    robots: dict[Name, Robot] = {}
    bodies: dict[Name, Body] = {}
    soft_bodies: dict[Name, SoftBody] = {}
    loops: dict[Name, Loop] = {}
    sensors: dict[Name, Annotated[Sensor | Tactile, BeforeValidator(_as_sensor)]] = {}
    script: list[Move] = []

    @property
    def has_ground(self) -> bool:
        return "ground" in self.model_fields_set

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, count in Counter([*self.robots, *self.bodies, *self.soft_bodies]).items():
            if count > 1:
                raise ValueError(f"two things are named {name!r}")
        return self
