"""The contacts of the last step, and their sums."""

from typing import NamedTuple

import numpy as np

from contactsim.collision.contacts import TOUCHING
from contactsim.dynamics.tables import State
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array

_ARROW = 0.03  # m, the length of an arrow for 1 N


class Wrench(NamedTuple):
    force: Array  # (3,), N
    torque: Array  # (3,), N m


class Contacts:
    """The points that touched or bore load in the last step. Vectors are in world axes."""

    def __init__(self, model: Model, state: State) -> None:
        found = state.contacts.filled()
        found = found[found["impulse"].any(axis=1) | (found["gap"] < TOUCHING)]
        names, part = list(model.parts), model.geometry.shapes["part"]
        sides = zip(part[found["shape_a"]], part[found["shape_b"]], strict=True)
        self.pairs: list[tuple[str, str]] = [(names[a], names[b]) for a, b in sides]
        self.points: Array = found["point"]  # (n, 3), on the first of the pair
        self.normals: Array = found["normal"]  # (n, 3), from the second toward the first
        self.forces: Array = found["impulse"] / model.scene.timestep  # (n, 3), on the first
        self.gaps: Array = found["gap"]  # (n,), at the start of the step; negative in overlap
        self.sticking: Array = found["sticking"]  # (n,)
        self.slip: Array = found["slip"]  # (n,), m slid since the contact took load

    def __len__(self) -> int:
        return len(self.pairs)


def contact_wrench(model: Model, state: State, on: Array, by: Array, origin: Array) -> Wrench:
    """The sum, about `origin`, of what the parts in the mask `by` exert on those in `on`."""
    found, part = state.contacts.filled(), model.geometry.shapes["part"]
    a, b = part[found["shape_a"]], part[found["shape_b"]]
    on_a, on_b = on[a] & by[b], on[b] & by[a]
    forces, arms = found["impulse"] / model.scene.timestep, found["point"] - origin
    on_first, on_second = forces * on_a[:, None], forces * on_b[:, None]
    moments = arms.T @ on_first - (_points_on_second(found) - origin).T @ on_second
    return Wrench((on_first - on_second).sum(axis=0), _axial(moments))


def penetration(state: State) -> float:
    """The deepest overlap at the start of the last step, in m."""
    return abs(float(np.min(state.contacts.filled()["gap"], initial=0.0)))


def net_wrenches(model: Model, state: State, origins: Array) -> Array:
    """(parts, 6): the force on each part, and the torque about its row of `origins`."""
    found, total = state.contacts.filled(), np.zeros((len(origins), 6))
    found = found[found["impulse"].any(axis=1)]
    parts = model.geometry.shapes["part"][np.concatenate([found["shape_a"], found["shape_b"]])]
    forces = np.concatenate([found["impulse"], -found["impulse"]]) / model.scene.timestep
    arms = np.concatenate([found["point"], _points_on_second(found)]) - origins[parts]
    moments = arms[:, :, None] * forces[:, None]
    np.add.at(total, parts, np.hstack([forces, _axial(moments)]))
    return total


def force_arrows(model: Model, state: State) -> Array:
    """(pairs, 2, 3): for each pair of parts, the tail and the tip of the force on the first.

    The tip is where they press, and the length grows with the root of the force.
    """
    found, part = state.contacts.filled(), model.geometry.shapes["part"]
    found = found[found["impulse"].any(axis=1)]
    keys, pair = np.unique(
        part[found["shape_a"]] * len(model.parts) + part[found["shape_b"]], return_inverse=True
    )
    size, sums = np.linalg.norm(found["impulse"], axis=1, keepdims=True), np.zeros((len(keys), 7))
    np.add.at(
        sums,
        pair,
        np.hstack([found["impulse"] / model.scene.timestep, size * found["point"], size]),
    )
    forces, tips = sums[:, :3], sums[:, 3:6] / sums[:, 6:]
    lengths = np.linalg.norm(forces, axis=1, keepdims=True)
    arrows = np.stack([tips - _ARROW * forces / np.sqrt(lengths + 1e-300), tips], axis=1)
    return arrows[lengths[:, 0] > 1e-3]


def _points_on_second(found: Array) -> Array:
    """With the gaps as the solver had them."""
    return found["point"] - found["normal"] * (found["gap"] * (found["gap"] > TOUCHING))[:, None]


def _axial(moments: Array) -> Array:
    """arm x force, from arm forceᵀ."""
    return moments[..., (1, 2, 0), (2, 0, 1)] - moments[..., (2, 0, 1), (1, 2, 0)]
