"""contactsim: a simulator for grasping, with hard contact, exact friction and soft bodies."""

import importlib
from typing import TYPE_CHECKING, Any

from contactsim.errors import DeviceError, SceneError, SimulationError

if TYPE_CHECKING:
    from contactsim.batch import Batch
    from contactsim.simulation import Simulation

__all__ = ["Batch", "DeviceError", "SceneError", "Simulation", "SimulationError"]
_HOMES = {"Batch": "contactsim.batch", "Simulation": "contactsim.simulation"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the solvers can be imported where Pinocchio is absent.
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
