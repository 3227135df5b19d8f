"""Pinocchio's model, as the tables that compiled code takes."""

import numpy as np
import pinocchio as pin

from contactsim.dynamics.recursion import BULK, DOF, LINK, Skeleton
from contactsim.numerics.compiler import Array

BULK_FIELDS = [name for name, *_ in BULK]


def make_skeleton(model: pin.Model) -> Skeleton:
    """Its joints, from the world at 0, and its dofs."""
    links, dofs = np.zeros(model.njoints, LINK), np.zeros(model.nv, DOF)
    dofs["parent"], dofs["armature"] = np.arange(model.nv) - 1, model.armature
    data, neutral = model.createData(), pin.neutral(model)
    for j in range(1, model.njoints):
        parent, first, seat = model.parents[j], model.idx_vs[j], model.jointPlacements[j]
        end, ball = first + model.nvs[j], model.nqs[j] > model.nvs[j]
        place = seat.rotation, seat.translation
        links[j] = parent, first, end, model.idx_qs[j], ball, *place, *bulk_of(model.inertias[j])
        twists = pin.computeJointJacobian(model, data, neutral, j).reshape(6, -1).T
        dofs["twist"][first:end] = twists[first:end].reshape(-1, 2, 3)
        dofs["parent"][first] = links["end_dof"][parent] - 1
    return Skeleton(links, dofs)


def bulk_of(inertia: pin.Inertia) -> tuple[float, Array, Array]:
    """The `BULK_FIELDS`."""
    return inertia.mass, inertia.mass * inertia.lever, inertia.matrix()[3:, 3:]
