"""contactsim: a simulator for grasping, with hard contact, exact friction and soft bodies."""

from typing import TYPE_CHECKING, Any

from contactsim.errors import DeviceError, SceneError, SimulationError

if TYPE_CHECKING:
    from contactsim.simulation import Simulation

__all__ = ["DeviceError", "SceneError", "Simulation", "SimulationError"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the solvers can be imported where Pinocchio is absent.
    if name == "Simulation":
        from contactsim.simulation import Simulation

        return Simulation
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
