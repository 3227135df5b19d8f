"""A problem of contacts alone, from SciPy's matrices."""

from typing import Any

import numpy as np
import scipy.sparse

from contactsim.fem.elements import make_elements
from contactsim.numerics.compiler import Array
from contactsim.numerics.sparse import BlockMatrix, dense_groups, graph_of
from contactsim.solvers.problem import CONTACT, Problem, make_laws, make_sites

_LARGEST_GROUP = 100  # blocks: a sparse M that couples more is left sparse, which only newton takes


def contact_problem(
    mass: Any, momentum: Array, jacobian: Any, bias: Array, friction: Array
) -> Problem:
    """M v = momentum + Jᵀ p, and u = J v + bias. Unit masses pad v to whole blocks."""
    padding, m = -len(momentum) % 3, len(friction)
    n = (len(momentum) + padding) // 3
    mass = scipy.sparse.block_diag([mass, scipy.sparse.identity(padding)])
    jacobian = scipy.sparse.hstack([jacobian, scipy.sparse.coo_array((3 * m, padding))])
    jacobian = _with_no_empty_row(_in_blocks(jacobian))
    laws = make_laws(m)
    laws.kind[:], laws.friction[:], laws.bias[:] = CONTACT, friction, bias.reshape(m, 3)
    return Problem(
        timestep=1.0,
        mass=_in_dense_groups(_in_blocks(mass)),
        momentum=np.pad(momentum.astype(float), (0, padding)).reshape(n, 3),
        elements=make_elements(np.zeros((n, 3)), np.zeros((0, 4), int), np.zeros((0, 3))),
        position=np.zeros((n, 3)),
        soft_start=np.array([n]),
        used=np.array([m]),
        jacobian=jacobian,
        transpose=_transposed(jacobian, n),
        laws=laws,
        velocity=np.zeros((n, 3)),
        impulse=np.zeros((m, 3)),
        pressure=np.zeros(0),
        sites=make_sites(m),
    )


def has_dense_groups(mass: BlockMatrix) -> bool:
    """Whether M is block diagonal in full groups, as `response` needs."""
    return len(mass.column) == (np.bincount(_groups(mass)) ** 2).sum()


def _in_blocks(matrix: Any) -> BlockMatrix:
    blocks = scipy.sparse.csr_array(matrix).tobsr((3, 3))
    blocks.sort_indices()
    return BlockMatrix(blocks.indptr.astype(int), blocks.indices.astype(int), blocks.data + 0.0)


def _with_no_empty_row(matrix: BlockMatrix) -> BlockMatrix:
    """Kernels read each row's first block, so a contact that moves nothing gets one of zeros."""
    sizes = np.diff(matrix.start)
    places = matrix.start[:-1][sizes == 0]
    column, value = (np.insert(array, places, 0, axis=0) for array in matrix[1:])
    return BlockMatrix(np.append(0, np.cumsum(sizes.clip(1))), column, value)


def _transposed(matrix: BlockMatrix, columns: int) -> BlockMatrix:
    order = np.argsort(matrix.column, kind="stable")
    rows = np.repeat(np.arange(len(matrix.start) - 1), np.diff(matrix.start))
    start = np.searchsorted(matrix.column[order], np.arange(columns + 1))
    return BlockMatrix(start, rows[order], matrix.value[order].transpose(0, 2, 1).copy())


def _groups(mass: BlockMatrix) -> Array:
    """For each block, which of the shortest runs that nothing couples it is in."""
    n = len(mass.start) - 1
    graph = graph_of(mass.start, mass.column, n)
    graph = (graph + graph.T).tocsr()
    ends = np.maximum.accumulate(np.maximum.reduceat(graph.indices, graph.indptr[:-1]))
    return np.append(0, np.cumsum(ends == np.arange(n))[:-1])


def _in_dense_groups(mass: BlockMatrix) -> BlockMatrix:
    group = _groups(mass)
    if np.bincount(group).max() > _LARGEST_GROUP:
        return mass
    dense = dense_groups(group)
    first = np.repeat(dense.start[:-1] - dense.column[dense.start[:-1]], np.diff(mass.start))
    dense.value[first + mass.column] = mass.value
    return dense
