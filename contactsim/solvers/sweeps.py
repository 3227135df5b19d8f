"""What methods share that relax one constraint at a time."""

from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes
from contactsim.numerics.small import Vec3, dot, load, load_mat, store, store_mat, times
from contactsim.numerics.sparse import BlockMatrix, row_times
from contactsim.solvers.problem import Laws, Problem
from contactsim.solvers.residuals import recovering_bias
from contactsim.solvers.response import invert_mass, make_inverse, own_coupling


class Sweeps(NamedTuple):
    """What a method that relaxes one constraint at a time works in."""

    inverse: BlockMatrix  # M⁻¹
    own: Array  # (capacity, 3, 3), W_ii, 1/kg
    bias: Array  # (capacity, 3), m/s, with the recovery of position errors
    scratch: Array  # (n, 3)


def make_sweeps(problem: Problem) -> Sweeps:
    """For all that the problem can come to hold."""
    capacity = len(problem.impulse)
    own, bias = np.zeros((capacity, 3, 3)), np.zeros((capacity, 3))
    return Sweeps(make_inverse(problem.mass), own, bias, np.zeros_like(problem.velocity))


@compiled
def begin_sweeps(problem: Problem, recovery_speed: float, out: Sweeps) -> None:
    """Find M⁻¹, each constraint's own coupling, and its bias with its error's recovery."""
    invert_mass(problem.mass, out.inverse)
    for i in range(lane(), problem.used[0], lanes()):
        store_mat(out.own, i, own_coupling(problem.jacobian, out.inverse, i))
        store(out.bias, i, recovering_bias(problem, i, recovery_speed))
    barrier()


@inlined
def rate_of(problem: Problem, sweeps: Sweeps, i: int) -> Vec3:
    """u + compliance p."""
    give = times(load(problem.laws.compliance, i), load(problem.impulse, i))
    return row_times(problem.jacobian, i, problem.velocity) + load(sweeps.bias, i) + give


@compiled
def relax_box(
    laws: Laws, own: Array, i: int, p: Vec3, rate: Vec3, weight: float
) -> tuple[Vec3, Vec3]:
    """The change of p, and that as a velocity. Its rows may all move one joint, so go in turn."""
    w = load_mat(own, i)
    scale = Vec3(w.x.x, w.y.y, w.z.z) + load(laws.compliance, i)
    x = _clamped(laws, i, 0, p.x - weight * rate.x / scale.x) - p.x
    y = _clamped(laws, i, 1, p.y - weight * (rate.y + w.y.x * x) / scale.y) - p.y
    z = _clamped(laws, i, 2, p.z - weight * (rate.z + dot(w.z, Vec3(x, y, 0.0))) / scale.z) - p.z
    return Vec3(x, y, z), times(Vec3(x, y, z), scale) * (1.0 / weight)


@inlined
def _clamped(laws: Laws, i: int, k: int, value: float) -> float:
    return min(max(value, laws.lower[i, k]), laws.upper[i, k])
