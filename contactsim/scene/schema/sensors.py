"""The keys that all sensors have. Those of each kind are beside its code, in `sensors`."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny

from contactsim.scene.schema.values import Delay, Seed
from contactsim.scene.section import NonNegative, Number, Positive, Section

_SIX = Field(min_length=6, max_length=6)
Spread = NonNegative | tuple[NonNegative, NonNegative] | Annotated[list[NonNegative], _SIX]


class Signal(Section):
    """What a real sensor does to its signal."""

    rate: Positive | None = None
    noise: Spread = 0.0
    bias: Number | tuple[Number, Number] | Annotated[list[Number], _SIX] = 0.0
    quantisation: Spread = 0.0
    delay: Delay = 0.0
    low_pass: Positive | None = None
    tare: bool = False
    seed: Seed = 0


class StatedSensor(BaseModel):
    """A sensor's keys as they were written, until its kind has checked them."""

    model_config = ConfigDict(frozen=True, extra="allow")


AnySensor = SerializeAsAny[StatedSensor]
