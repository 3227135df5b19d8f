"""The keys of sensors."""

from typing import Annotated, Any

from pydantic import Field

from contactsim.scene.schema.placing import Placed
from contactsim.scene.schema.values import Delay, Seed
from contactsim.scene.section import NO_TRUTH_VALUE, NonNegative, Number, Positive, Section

_SIX = Field(min_length=6, max_length=6)
Spread = NonNegative | tuple[NonNegative, NonNegative] | Annotated[list[NonNegative], _SIX]


class Signal(Section):
    rate: Positive | None = None
    noise: Spread = 0.0
    bias: Number | tuple[Number, Number] | Annotated[list[Number], _SIX] = 0.0
    quantisation: Spread = 0.0
    delay: Delay = 0.0
    low_pass: Positive | None = None
    tare: bool = False
    seed: Seed = 0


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


def as_sensor(data: Any) -> Sensor | Tactile:
    """Its kind is the key that says where it is."""
    if isinstance(data, dict) and not data.keys() & {"force_torque", "tactile"}:
        raise ValueError(
            f"expected the key force_torque or tactile, among: {', '.join(map(str, data))}"
        )
    return (Tactile if isinstance(data, dict) and "tactile" in data else Sensor).model_validate(
        data
    )
