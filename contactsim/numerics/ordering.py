"""Orders of elimination that keep a sparse factor small."""

import itertools
from typing import TypeAlias

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from contactsim.numerics.compiler import Array

Graph: TypeAlias = scipy.sparse.csr_array
_THICK = 40  # entries of the factor for each node, from which dissection beats minimum degree
_LEAF = 48  # nodes that are not dissected further
_CUTS = 0.42, 0.5, 0.58  # the shares of the nodes at which a cut is tried


def fill_reducing(graph: Graph, points: Array | None = None) -> tuple[Array, int]:
    """An order, and about how many entries its factor has. `points` are where the nodes are."""
    order, fill = _minimum_degree(graph)
    if points is not None and fill > _THICK * len(order):
        return _dissected(graph, points), fill * 4 // 5
    return order, fill


def _minimum_degree(graph: Graph) -> tuple[Array, int]:
    """SuperLU's ordering and its fill, from its factor of a tame matrix with this pattern."""
    if graph.shape[0] == 0:
        return np.zeros(0, int), 0
    dominant = graph + scipy.sparse.identity(graph.shape[0]) * (graph.sum() + 1.0)
    factor = scipy.sparse.linalg.splu(
        scipy.sparse.csc_matrix(dominant), "MMD_AT_PLUS_A", options={"SymmetricMode": True}
    )
    return np.argsort(factor.perm_c), factor.L.nnz


def _dissected(graph: Graph, points: Array) -> Array:
    """George's nested dissection: first two halves, each likewise, and then what parts them."""
    if len(points) <= _LEAF:
        return _minimum_degree(graph)[0]
    sides = [along > np.quantile(along, cut) for along, cut in itertools.product(points.T, _CUTS)]
    first = np.transpose([*sides, *np.logical_not(sides)])
    between = ~first & (graph @ first > 0)
    second = ~first & ~between
    balance = first.sum(axis=0) * second.sum(axis=0)
    best = np.argmax(balance / (between.sum(axis=0) + 1))
    if balance[best] == 0:
        return _minimum_degree(graph)[0]
    halves = (np.flatnonzero(half[:, best]) for half in (first, second))
    orders = [half[_dissected(graph[half][:, half], points[half])] for half in halves]
    return np.concatenate([*orders, np.flatnonzero(between[:, best])])
