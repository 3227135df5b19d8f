"""What later solves need of a Cholesky factor: its order, its room, and a rough one's values."""

import numpy as np

from contactsim.errors import SceneError
from contactsim.numerics.cholesky import Cholesky
from contactsim.numerics.memory import Memory, take, take_indices
from contactsim.numerics.sparse import empty_matrix
from contactsim.numerics.supernodes import SPARE

_MOST_ROOM = 12_000_000  # blocks, which take 1.4 GB


def remember_factor(factor: Cholesky) -> Memory:
    start, column, _ = factor.columns
    memory = {"order": factor.order, "room": np.array(len(column))}
    if len(factor.rounded):
        blocks = {"column": column[: start[-1]], "rounded": factor.rounded[: start[-1]]}
        memory |= {"start": start, "pivot": factor.pivot, **blocks}
    return {name: array.copy() for name, array in memory.items()}


def recall_factor(memory: Memory, like: Cholesky) -> Cholesky:
    """It takes over the scratch of one `like` it."""
    n, rough = len(like.order), len(like.rounded) > 0
    order = take_indices(memory, "order", (n,), n)
    room = int(take_indices(memory, "room", (), max(_MOST_ROOM, 2 * len(like.columns.column))))
    if len(np.unique(order)) < n or room < SPARE:
        raise SceneError("its factor is damaged")
    columns, pivot = empty_matrix(n, room), np.zeros((n, 3, 3))
    rounded = np.zeros((room if rough else 0, 3, 3), np.float32)
    if rough:
        columns.start[:] = take_indices(memory, "start", (n + 1,), room - SPARE + 1)
        entries, pivot = columns.start[-1], take(memory, "pivot", pivot.shape)
        columns.column[:entries] = take_indices(memory, "column", (entries,), n)
        rounded[:entries] = take(memory, "rounded", (entries, 3, 3), np.float32)
    rank = np.argsort(order)
    return like._replace(order=order, rank=rank, columns=columns, rounded=rounded, pivot=pivot)
