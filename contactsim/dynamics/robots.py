"""The bridge to Pinocchio: one call a step, whose results the kernels read in place."""

import numpy as np
import pinocchio as pin

from contactsim.dynamics.tables import RobotTerms, State
from contactsim.numerics.compiler import Array


class RobotDynamics:
    """Placements, Jacobians, mass matrix and bias forces of all the robots of a scene."""

    def __init__(self, model: pin.Model, slot: Array, state: State) -> None:
        self._model, self._data = model, model.createData()
        self._slot, self._coordinates = slot, state.coordinates
        self._all_velocities = state.velocity.reshape(-1)
        self._at_rest, data, n = np.zeros(model.nv), self._data, model.nv
        self._slope = data.dtau_dv
        self.terms = RobotTerms(
            velocity=np.zeros(n),
            placements=_view_placements(data),
            axes=data.J.T.reshape(n, 6),
            mass=data.M.T.reshape(n, n),
            bias=data.tau.reshape(n),
            bias_slope=np.zeros((n, n)),
        )

    def update(self) -> None:
        """Recompute `terms` for the state. The derivatives of inverse dynamics hold them all."""
        if len(self._slot):
            velocity = self._all_velocities.take(self._slot, out=self.terms.velocity)
            pin.computeRNEADerivatives(
                self._model, self._data, self._coordinates, velocity, self._at_rest
            )
            self.terms.bias_slope[:] = self._slope  # a copy: its layout varies by version


def _view_placements(data: pin.Data) -> Array:
    """All of `data.oMi` as one array. Reading them one by one would cost more than a small step."""
    first, last, count = data.oMi[0].rotation, data.oMi[-1].translation, len(data.oMi)
    view = np.lib.stride_tricks.as_strided(first, (count, 4, 3), (96, 24, 8))
    if view[-1, 3].ctypes.data != last.ctypes.data:
        raise RuntimeError(f"Pinocchio {pin.__version__} lays out its placements in an unknown way")
    return view
