"""What every section of a scene file has in common, and the kinds of number in them."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from contactsim.errors import UnknownNameError


def _refuse_truth_values(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


LARGEST = 1e15  # of any number in a file
NO_TRUTH_VALUE = BeforeValidator(_refuse_truth_values)
Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST), NO_TRUTH_VALUE]
Positive = Annotated[float, Field(gt=0, le=LARGEST), NO_TRUTH_VALUE]
NonNegative = Annotated[float, Field(ge=0, le=LARGEST), NO_TRUTH_VALUE]


class Section(BaseModel):
    """Keys that are checked, and then never change."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        """Unknown keys are errors, and None means the default."""
        if not isinstance(data, dict):
            return {} if data is None else data
        for key in data:
            if key not in cls.model_fields:
                raise UnknownNameError("key", key, cls.model_fields)
        return {key: value for key, value in data.items() if value is not None or key == "ground"}
