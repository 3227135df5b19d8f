"""Finds the skin's impulses in one island, by Newton's method on the dual problem. For one squad.

The bodies are given a small displacement λ, for which each sample bears f = Proj(area J λ). It is
the one at which they exert what the solved impulses p did: g = Σ Jᵀ f - Σ Jᵀ p = 0. That is the
gradient of a convex function, so a line search makes the method safe.
"""

import math
from typing import NamedTuple

import numpy as np

from contactsim.constraints.skin.samples import entries_of, response, share_of
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.dense import solve_definite
from contactsim.numerics.lanes import seat, seats, squad_barrier, squad_largest, squad_total
from contactsim.numerics.small import (
    ZERO,
    Vec3,
    combine,
    dot,
    load,
    load_mat,
    mat,
    put,
    put_mat,
    store,
    store_mat,
    transpose,
    vec,
)
from contactsim.numerics.sparse import BlockMatrix, diagonal_of
from contactsim.solvers.problem import Problem

MOST_BLOCKS, _MOST_ENTRIES = 32, 8192  # of an island, whose Hessian is dense, and of its J
_BALANCED = 1e-9  # m/s or rad/s: what g may change of a velocity
_MOST_ITERATIONS, _MOST_TRIALS = 20, 30
_SHIFT = 1e-12  # of the first Hessian's diagonal: motions that no sample resists are left alone
_FLAT = 0.1  # the line search ends where the slope is this share of its first value


class Balance(NamedTuple):
    """Storage for an island of so many slots."""

    hessian: Array  # (slots, slots)
    wanted: Array  # (slots,): Σ Jᵀ p
    step: Array  # (slots,): -g, and then Newton's step
    shift: Array  # (slots,), of the Hessian's diagonal
    inertia: Array  # (slots,), kg or kg m²
    place: Array  # (rigid blocks,): where each block's slots begin, in its island
    blocks: Array  # (entries, 3, 3): those of the samples' J


def make_balance(problem: Problem, workers: int) -> Balance:
    """For all that the problem can come to hold, with a first axis over so many squads."""
    rigid = problem.soft_start[0]
    slots, entries = (
        3 * min(rigid, MOST_BLOCKS),
        min(3 * len(problem.jacobian.column), _MOST_ENTRIES),
    )
    hessian, blocks = (workers, slots, slots), (workers, entries * (rigid > 0), 3, 3)
    floats = map(np.zeros, (hessian, *[(workers, slots)] * 4))
    return Balance._make([*floats, np.zeros(rigid, int), np.zeros(blocks)])


@inlined
def balance_of(work: Balance, k: int) -> Balance:
    """That of squad k. All have the same places."""
    hessian, wanted, step, shift, inertia, place, blocks = work
    return Balance(hessian[k], wanted[k], step[k], shift[k], inertia[k], place, blocks[k])


@inlined
def balance_island(own: Array, size: int, samples: Array, problem: Problem, work: Balance) -> None:
    """Of these samples, with `size` slots. If it fails, the impulses stay as they are."""
    end = 0
    for s in own:
        entries = entries_of(samples[s], problem.jacobian)
        if seat() == 0:
            samples[s].first_block = end
        end += entries.stop - entries.start
    if end > len(work.blocks):
        return
    _begin(own, size, samples, problem, work)
    for iteration in range(_MOST_ITERATIONS):
        if _imbalance(own, size, samples, problem, work) <= _BALANCED:
            _hand_out(own, samples, problem)
            return
        _find_step(own, size, iteration == 0, samples, problem, work)
        _search_line(own, size, samples, problem, work)


@compiled
def _exert(
    own: Array, samples: Array, jacobian: BlockMatrix, sign: float, work: Balance, out: Array
) -> None:
    """out += sign Σ Jᵀ impulse."""
    squad_barrier()
    for s in own:
        sample = samples[s]
        columns, impulse = jacobian.column[entries_of(sample, jacobian)], vec(sample.impulse) * sign
        k = _next_own(0, columns, work)
        while k < len(columns):
            slots = out[work.place[columns[k]] :]
            put(slots, vec(slots) + combine(load_mat(work.blocks, sample.first_block + k), impulse))
            k = _next_own(k + 1, columns, work)
    squad_barrier()


@inlined
def _next_own(k: int, columns: Array, work: Balance) -> int:
    """The first entry of a row from k on that this lane adds up, or else its length.

    A lane has whole blocks of the island, since a coupling may name one block twice.
    """
    while k < len(columns) and work.place[columns[k]] // 3 % seats() != seat():
        k += 1
    return k


@inlined
def _begin(own: Array, size: int, samples: Array, problem: Problem, work: Balance) -> None:
    """Work out the samples' J, and what their rows exert, which is what is wanted."""
    squad_barrier()
    for k in range(seat(), size, seats()):
        work.wanted[k], work.inertia[k] = 0.0, 1.0
    for i in range(seat(), len(own), seats()):
        sample = samples[own[i]]
        _find_blocks(own[i], samples, problem.jacobian, work)
        p, area = (
            load(problem.impulse, sample.row),
            vec(sample.area) * (1.0 * (sample.corners == 0)),
        )
        put(sample.impulse, Vec3(p.x * (area.x > 0.0), p.y * (area.y > 0.0), p.z * (area.z > 0.0)))
        put(sample.trial, ZERO)
    _exert(own, samples, problem.jacobian, 1.0, work, work.wanted)
    for s in own:
        columns = problem.jacobian.column[entries_of(samples[s], problem.jacobian)]
        k = _next_own(0, columns, work)
        while k < len(columns) and samples[s].corners == 0:
            put(work.inertia[work.place[columns[k]] :], diagonal_of(problem.mass, columns[k]))
            k = _next_own(k + 1, columns, work)
    squad_barrier()


@inlined
def _find_blocks(s: int, samples: Array, jacobian: BlockMatrix, work: Balance) -> None:
    """Those of its own row, or a mean of its patch's rows."""
    sample = samples[s]
    for k in range(jacobian.start[sample.row + 1] - jacobian.start[sample.row]):
        block = load_mat(jacobian.value, jacobian.start[sample.row] + k)
        block = block * (1.0 * (sample.corners == 0))
        for corner in range(sample.corners):
            entry = jacobian.start[samples[s - sample.back + corner].row] + k
            block += load_mat(jacobian.value, entry) * share_of(sample, corner)
        store_mat(work.blocks, sample.first_block + k, block)


@inlined
def _imbalance(own: Array, size: int, samples: Array, problem: Problem, work: Balance) -> float:
    """Set `step` to -g, and return the most that g would change a velocity."""
    for k in range(seat(), size, seats()):
        work.step[k] = work.wanted[k]
    for i in range(seat(), len(own), seats()):
        sample = samples[own[i]]
        impulse, slope = response(sample, problem.laws, vec(sample.trial))
        put(sample.impulse, impulse)
        put_mat(sample.slope, slope)
    _exert(own, samples, problem.jacobian, -1.0, work, work.step)
    worst = 0.0
    for k in range(seat(), size, seats()):
        error = abs(work.step[k]) / work.inertia[k]
        worst = max(worst, error if error < math.inf else math.inf)
    return squad_largest(worst)


@inlined
def _find_step(
    own: Array, size: int, fresh: bool, samples: Array, problem: Problem, work: Balance
) -> None:
    """At λ = 0 all samples count as bearing, so the first step is the answer if they can all be."""
    hessian = work.hessian
    for i in range(size):
        for j in range(seat(), i + 1, seats()):
            hessian[i, j] = 0.0
    squad_barrier()
    for s in own:
        _add_stiffness(samples[s], problem.jacobian, work)
    squad_barrier()
    for k in range(seat(), size if fresh else 0, seats()):
        i = k - k % 3
        trace = hessian[i, i] + hessian[i + 1, i + 1] + hessian[i + 2, i + 2]
        work.shift[k] = _SHIFT * trace + 1e-100
    squad_barrier()
    for k in range(seat(), size, seats()):
        hessian[k, k] += work.shift[k]
    solve_definite(hessian, size, work.step)


@inlined
def _add_stiffness(sample: Record, jacobian: BlockMatrix, work: Balance) -> None:
    """Hessian += Jᵀ slope J."""
    columns = jacobian.column[entries_of(sample, jacobian)]
    a = _next_own(0, columns, work)
    while a < len(columns):
        left = transpose(load_mat(work.blocks, sample.first_block + a)) @ mat(sample.slope)
        for b in range(len(columns)):
            row, column = work.place[columns[a]], work.place[columns[b]]
            if column <= row:
                product = left @ load_mat(work.blocks, sample.first_block + b)
                for i in range(3):
                    slots = work.hessian[row + i, column:]
                    put(slots, vec(slots) + product[i])
        a = _next_own(a + 1, columns, work)


@inlined
def _search_line(own: Array, size: int, samples: Array, problem: Problem, work: Balance) -> None:
    """Move each z to where the slope along the step vanishes: by Newton's method, in a bracket."""
    target, start = 0.0, 0.0
    for k in range(seat(), size, seats()):
        target += work.wanted[k] * work.step[k]
    for i in range(seat(), len(own), seats()):
        sample, change = samples[own[i]], ZERO
        for k, column in enumerate(problem.jacobian.column[entries_of(sample, problem.jacobian)]):
            block = load_mat(work.blocks, sample.first_block + k)
            change += block @ vec(work.step[work.place[column] :])
        put(sample.change, change)
        start += dot(change, vec(sample.impulse))
    target, start, low, high, length = squad_total(target), squad_total(start), 0.0, 1.0, 1.0
    for _ in range(_MOST_TRIALS):
        slope, curvature = _along_step(own, length, samples, problem)
        slope -= target
        if abs(slope) <= _FLAT * abs(target - start) or (length == 1.0 and slope < 0.0):
            break
        low, high = (length, high) if slope < 0.0 else (low, length)
        length -= slope / curvature
        length = length if low < length < high else 0.5 * (low + high)
    for i in range(seat(), len(own), seats()):
        sample = samples[own[i]]
        put(sample.trial, vec(sample.trial) + vec(sample.change) * length)
    squad_barrier()


@inlined
def _along_step(own: Array, length: float, samples: Array, problem: Problem) -> tuple[float, float]:
    """The work that the samples do on the step, so far along it, and the slope of that."""
    slope, curvature = 0.0, 1e-300
    for i in range(seat(), len(own), seats()):
        sample, change = samples[own[i]], vec(samples[own[i]].change)
        impulse, stiffness = response(sample, problem.laws, vec(sample.trial) + change * length)
        slope += dot(change, impulse)
        curvature += dot(change, stiffness @ change)
    return squad_total(slope), squad_total(curvature)


@inlined
def _hand_out(own: Array, samples: Array, problem: Problem) -> None:
    impulse = problem.impulse
    for i in range(seat(), len(own), seats()):
        sample = samples[own[i]]
        for k in range(3):
            if sample.corners == 0 and sample.area[k] > 0.0:
                impulse[sample.row, k] = sample.impulse[k]
    for s in own:
        squad_barrier()
        sample = samples[s]
        for corner in range(seat(), sample.corners, seats()):
            row = samples[s - sample.back + corner].row
            store(impulse, row, load(impulse, row) + vec(sample.impulse) * share_of(sample, corner))
