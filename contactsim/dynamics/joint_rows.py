"""Drives, dry friction, couplings and limits, as rows of the problem."""

import math

from contactsim.dynamics.tables import (
    EFFORT,
    MAX_EFFORT,
    POSITION,
    ROWS_PER_JOINT,
    VELOCITY,
    Mechanism,
    State,
)
from contactsim.numerics.compiler import Array, Record, inlined
from contactsim.numerics.small import ZERO, Vec3, diagonal, store, store_mat
from contactsim.numerics.sparse import BlockMatrix
from contactsim.solvers.problem import BOX, Laws


@inlined
def add_joint_rows(mechanism: Mechanism, state: State, jacobian: BlockMatrix, laws: Laws) -> None:
    h = mechanism.timestep
    for j in range(len(mechanism.joints)):
        joint, row = mechanism.joints[j], ROWS_PER_JOINT * j
        q, slot = state.coordinates[joint.coordinate], mechanism.slot[joint.dof]
        bias, compliance, lower, upper = _drive(joint, state.commands[j], q, h)
        coupling = math.inf if joint.leader >= 0 else 0.0
        laws.kind[row] = laws.kind[row + 1] = BOX

        entry = _add_entry(jacobian.start[row], slot, Vec3(1.0, 1.0, 1.0), jacobian)
        if joint.leader >= 0:
            leader = mechanism.slot[mechanism.joints[joint.leader].dof]
            entry = _add_entry(entry, leader, Vec3(0.0, 0.0, -joint.multiplier), jacobian)
        jacobian.start[row + 1] = entry
        store(laws.bias, row, Vec3(bias, 0.0, 0.0))
        store(laws.compliance, row, Vec3(compliance, 0.0, 0.0))
        store(laws.lower, row, Vec3(lower, -h * joint.friction, -coupling))
        store(laws.upper, row, Vec3(upper, h * joint.friction, coupling))

        jacobian.start[row + 2] = _add_entry(entry, slot, Vec3(1.0, -1.0, 0.0), jacobian)
        below, above = limit_gaps(joint, q)
        store(laws.bias, row + 1, Vec3(max(below, 0.0) / h, max(above, 0.0) / h, 0.0))
        store(laws.compliance, row + 1, ZERO)
        store(laws.lower, row + 1, ZERO)
        store(laws.upper, row + 1, Vec3(math.inf, math.inf, 0.0))


@inlined
def limit_gaps(joint: Record, q: float) -> tuple[float, float]:
    """How far a joint is from its lower and its upper limit; far but finite, if it has none."""
    return min(q - joint.lower, 1e6), min(joint.upper - q, 1e6)


@inlined
def _drive(joint: Record, command: Array, q: float, h: float) -> tuple[float, float, float, float]:
    """The bias, compliance and bounds of a drive's row.

    At the end of the step, effort = k (q* - q - h v) + d (v* - v) + effort*. Times h, that is the
    impulse p with v + bias + compliance p = 0. An effort alone is a row whose bounds meet.
    """
    limit = joint.effort_limit
    if not math.isnan(command[MAX_EFFORT]):
        limit = min(limit, command[MAX_EFFORT])
    effort = 0.0 if math.isnan(command[EFFORT]) else command[EFFORT]
    gain = 0.0
    if not math.isnan(command[POSITION]):
        effort += joint.drive_stiffness * (command[POSITION] - q)
        gain = h * joint.drive_stiffness + joint.drive_damping
    if not math.isnan(command[VELOCITY]):
        effort += joint.drive_damping * command[VELOCITY]
        gain = max(gain, joint.drive_damping)
    if gain == 0.0:
        impulse = h * min(max(effort, -limit), limit)
        return 0.0, 0.0, impulse, impulse
    return -effort / gain, 1.0 / (h * gain), -h * limit, h * limit


@inlined
def _add_entry(entry: int, slot: int, column: Vec3, jacobian: BlockMatrix) -> int:
    """Write a block that is zero but for one slot's column. Returns the next entry."""
    jacobian.column[entry] = slot // 3
    store_mat(jacobian.value, entry, diagonal(ZERO))
    for k in range(3):
        jacobian.value[entry, k, slot % 3] = column[k]
    return entry + 1
