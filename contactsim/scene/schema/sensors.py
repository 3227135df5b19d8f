"""The keys that all sensors have. Those of each kind are beside its code, in `sensors`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny

from contactsim.scene.schema.values import Delay, Seed
from contactsim.scene.section import NonNegative, Number, Positive, Section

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


def _as_its_kind(data: Any) -> Signal:
    """Its kind is the key that says where it is."""
    from contactsim.sensors.kinds import KINDS

    if isinstance(data, Signal):
        return data
    if not isinstance(data, dict):
        raise ValueError(f"expected keys with values, not {data!r:.60}")
    stated, given = [key for key in KINDS if key in data], ", ".join(map(str, data))
    if not stated:
        raise ValueError(f"expected the key {' or '.join(KINDS)}, among: {given}")
    if len(stated) > 1:
        raise ValueError(f"give only one of {' and '.join(stated)}")
    return KINDS[stated[0]].keys.model_validate(data)


AnySensor = Annotated[SerializeAsAny[Signal], BeforeValidator(_as_its_kind)]
