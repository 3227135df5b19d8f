"""A scene's `solver` section. A method's options are a section in it, under its name."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field, create_model

from contactsim.scene.section import NO_TRUTH_VALUE, Positive, Section
from contactsim.solvers.method import Options
from contactsim.solvers.methods import METHODS
from contactsim.solvers.stopping import Settings, settings_of

Device = Literal["cpu", "cuda"]


def _check_method(name: str) -> str:
    METHODS[name]
    return name


def _section_of(options: type[Options]) -> type[Section]:
    keys: dict[str, Any] = {
        option.name: (
            Annotated[option.type, NO_TRUTH_VALUE] if option.metadata else option.type,
            Field(option.default, **option.metadata),
        )
        for option in dataclasses.fields(options)
    }
    return create_model(options.__name__, __base__=Section, **keys)


SECTIONS = {name: _section_of(method.options) for name, method in METHODS.items()}
globals().update({kind.__name__: kind for kind in SECTIONS.values()})  # where pickle looks
if TYPE_CHECKING:
    _Methods = Section
else:
    _Methods = create_model(
        "Methods", __base__=Section, **{name: (kind, kind()) for name, kind in SECTIONS.items()}
    )


class Solver(_Methods):
    """The method, the device, and when a solve stops."""

    method: Annotated[str, AfterValidator(_check_method)] = "newton"
    device: Device = "cpu"
    tolerance: Positive | None = None
    max_iterations: Annotated[int, Field(ge=1, le=1_000_000)] = 100
    time_budget: Positive | None = None

    @property
    def options(self) -> Options:
        """Those of the chosen method."""
        return METHODS[self.method].options(**getattr(self, self.method).model_dump())

    @property
    def iteration_limit(self) -> int:
        """`max_iterations` if it is stated, or else the chosen method's own."""
        stated = "max_iterations" in self.model_fields_set
        return self.max_iterations if stated else METHODS[self.method].max_iterations

    def settings_for(self, soft: bool) -> Settings:
        """For a problem that has `soft` bodies or has none."""
        stated = "max_iterations" in self.model_fields_set
        overtime = 0 if stated else METHODS[self.method].overtime
        return settings_of(soft, self.tolerance, self.iteration_limit, overtime)

    @property
    def as_text(self) -> str:
        """As `--method` takes it, with all that was stated but the device and time budget."""
        stated = self.model_dump(
            include={"tolerance", "max_iterations"}, exclude_unset=True, exclude_none=True
        )
        stated |= getattr(self, self.method).model_dump(exclude_unset=True, exclude_none=True)
        options = ",".join(f"{key}={value}" for key, value in stated.items())
        return f"{self.method}:{options}" if options else self.method
