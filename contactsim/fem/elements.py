"""Impulses of finite elements over one implicit Euler step of length h.

Nodes end the step at x + h v. The elements' impulse is h ∇E(x + h v), in N s, and its derivative by
v is h² ∇²E, in kg. Each is worked out element by element, then gathered node by node. A pressure p
in an element adds -p det F to its energy per volume.
"""

import numpy as np

from contactsim.fem.hourglass import add_hourglass_change, add_hourglass_impulse, begin_hourglass
from contactsim.fem.materials import dilation, hooke, stress, stress_change
from contactsim.fem.tables import Elements, Strain, make_elements, make_strain
from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.lanes import barrier, keep_apart, lane, lanes, largest
from contactsim.numerics.small import (
    ONES,
    ZERO,
    Mat3,
    cofactor,
    cofactor_change,
    diagonal,
    inner,
    load,
    load_mat,
    outer,
    store,
    store_mat,
    transpose,
)

__all__ = [
    "Elements",
    "Strain",
    "add_impulse",
    "add_impulse_change",
    "begin_step",
    "largest_strain",
    "make_elements",
    "make_strain",
]


@compiled
def begin_step(elements: Elements, position: Array, strain: Strain) -> None:
    """Set F and the hourglass amplitudes from the (n, 3) positions at the step's start."""
    for e in range(lane(), len(elements.volume), lanes()):
        store_mat(strain.initial, e, _field_gradient(elements, e, position))
        begin_hourglass(elements, e, position, strain)
    barrier()


@compiled
def add_impulse(elements: Elements, h: float, velocity: Array, strain: Strain, out: Array) -> None:
    """out += h ∇E(x + h v)."""
    keep_apart()
    for e in range(lane(), len(elements.volume), lanes()):
        mu, lam, damping = load(elements.material, e)
        initial, change = load_mat(strain.initial, e), _field_gradient(elements, e, velocity) * h
        f = initial + change
        theta, g = dilation(elements.law[e], f)
        store_mat(strain.current, e, f)
        store_mat(strain.swelling, e, g)
        strain.dilation[e] = theta
        total = stress(elements.law[e], f, theta, g, mu, lam * theta)
        if damping > 0.0:
            viscous = hooke(transpose(initial + change * 0.5) @ change, mu, lam) * (damping / h)
            store_mat(strain.viscous, e, viscous)
            total += f @ viscous
        if strain.pressure[e] != 0.0:
            total -= cofactor(f) * strain.pressure[e]
        _clear_shares(elements, e, strain.share)
        total += add_hourglass_impulse(elements, e, h, velocity, strain)
        _share_out(elements, e, total * (h * elements.volume[e]), strain.share)
    _gather(elements, strain.share, out)


@compiled
def add_impulse_change(elements: Elements, h: float, dv: Array, strain: Strain, out: Array) -> None:
    """out += h² ∇²E dv, exactly, at the velocities that `add_impulse` last saw."""
    keep_apart()
    for e in range(lane(), len(elements.volume), lanes()):
        mu, lam, damping = load(elements.material, e)
        f, g, theta = load_mat(strain.current, e), load_mat(strain.swelling, e), strain.dilation[e]
        df = _field_gradient(elements, e, dv)
        total = stress_change(elements.law[e], f, theta, g, mu, lam * theta, df)
        total += g * (lam * inner(g, df))
        if damping > 0.0:
            total += f @ hooke(transpose(f) @ df, mu, lam) * (damping / h)
            total += df @ load_mat(strain.viscous, e)
        if strain.pressure[e] != 0.0:
            total -= cofactor_change(f, df) * strain.pressure[e]
        _clear_shares(elements, e, strain.share)
        total += add_hourglass_change(elements, e, h, dv, df, strain)
        _share_out(elements, e, total * (h * h * elements.volume[e]), strain.share)
    _gather(elements, strain.share, out)


@inlined
def largest_strain(elements: Elements, first: int, end: int, position: Array) -> float:
    """The largest |FᵀF - I|² among the elements on the nodes from `first` up to `end`."""
    most = 0.0
    for e in range(lane(), len(elements.volume), lanes()):
        if first <= elements.nodes[elements.start[e]] < end:
            f = _field_gradient(elements, e, position)
            stretch = transpose(f) @ f - diagonal(ONES)
            most = max(most, inner(stretch, stretch))
    return largest(most)


@inlined
def _field_gradient(elements: Elements, e: int, field: Array) -> Mat3:
    """∇ of a field given at the nodes. Differences keep it exact far from the origin."""
    first, result = elements.start[e], diagonal(ZERO)
    origin = load(field, elements.nodes[first])
    for corner in range(first + 1, elements.start[e + 1]):
        offset = load(field, elements.nodes[np.uint64(corner)]) - origin
        result += outer(offset, load(elements.gradient, corner))
    return result


@inlined
def _clear_shares(elements: Elements, e: int, share: Array) -> None:
    for corner in range(elements.start[e], elements.start[e + 1]):
        store(share, corner, ZERO)


@inlined
def _share_out(elements: Elements, e: int, tensor: Mat3, share: Array) -> None:
    """Add tensor @ its gradient to each corner's share."""
    for corner in range(elements.start[e], elements.start[e + 1]):
        store(share, corner, load(share, corner) + tensor @ load(elements.gradient, corner))


@compiled
def _gather(elements: Elements, share: Array, out: Array) -> None:
    barrier()
    for node in range(lane(), len(out), lanes()):
        result = load(out, node)
        for place in range(elements.corner_start[node], elements.corner_start[node + 1]):
            result += load(share, elements.corners[np.uint64(place)])
        store(out, node, result)
    barrier()
