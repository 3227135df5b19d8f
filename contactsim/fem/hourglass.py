"""An element's resistance to the hourglass modes, which its mean strain does not see.

With w = Σ |a|², the energy per volume is k/2 (w + H w²). k = E/6 makes a cubic cell bend as a beam
does. The second term is slight until a cell is bent by tenths of a radian, and then keeps its
tetrahedra from tangling. Damping resists z, the step's change of Fᵀ a, zero in any rigid motion:

    force on a mode = k (1 + 2 H w) a + c F z,    P = c Σ a zᵀ,    c = k τ/h
"""

import numpy as np

from contactsim.fem.tables import Elements, Strain
from contactsim.numerics.compiler import Array, inlined
from contactsim.numerics.small import (
    ONES,
    ZERO,
    Mat3,
    Vec3,
    combine,
    diagonal,
    dot,
    load,
    load_mat,
    outer,
    store,
)

_HARDENING = 8.0  # H


@inlined
def begin_hourglass(elements: Elements, e: int, position: Array, strain: Strain) -> None:
    """Set an element's amplitudes at the start of the step."""
    for m in range(elements.modes.start[e], elements.modes.start[e + 1]):
        store(strain.hourglass.initial, m, _amplitude(elements, e, m, position))


@inlined
def add_hourglass_impulse(elements: Elements, e: int, h: float, v: Array, strain: Strain) -> Mat3:
    """Add the impulses of the modes to the corners' shares. Returns P."""
    hourglass, (k, c), stress = strain.hourglass, _moduli(elements, e, h), diagonal(ZERO)
    f, start = load_mat(strain.current, e), load_mat(strain.initial, e)
    for m in range(elements.modes.start[e], elements.modes.start[e + 1]):
        store(hourglass.current, m, load(hourglass.initial, m) + _amplitude(elements, e, m, v) * h)
    k *= _hardness(elements, e, strain)
    for m in range(elements.modes.start[e], elements.modes.start[e + 1]):
        a = load(hourglass.current, m)
        z = combine(f, a) - combine(start, load(hourglass.initial, m))
        store(hourglass.change, m, z)
        _share_mode(elements, e, m, (a * k + f @ z * c) * (h * elements.volume[e]), strain.share)
        stress += outer(a * c, z)
    return stress


@inlined
def add_hourglass_change(
    elements: Elements, e: int, h: float, dv: Array, df: Mat3, strain: Strain
) -> Mat3:
    """Likewise, the derivatives along dv of both. `df` is F's."""
    hourglass, (k, c), stress = strain.hourglass, _moduli(elements, e, h), diagonal(ZERO)
    f, hardness, growth = load_mat(strain.current, e), _hardness(elements, e, strain), 0.0
    for m in range(elements.modes.start[e], elements.modes.start[e + 1]):
        store(hourglass.scratch, m, _amplitude(elements, e, m, dv))
        growth += 4.0 * _HARDENING * dot(load(hourglass.current, m), load(hourglass.scratch, m))
    for m in range(elements.modes.start[e], elements.modes.start[e + 1]):
        a, da, z = load(hourglass.current, m), load(hourglass.scratch, m), load(hourglass.change, m)
        force = (da * hardness + a * growth) * k
        if c > 0.0:
            dz = combine(df, a) + combine(f, da)
            force += (df @ z + f @ dz) * c
            stress += outer(da * c, z) + outer(a * c, dz)
        _share_mode(elements, e, m, force * (h * h * elements.volume[e]), strain.share)
    return stress


@inlined
def hourglass_stiffness(
    elements: Elements, e: int, i: int, j: int, h: float, strain: Strain
) -> Mat3:
    """Per volume, between the element's corners i and j. Exact but for part of the damping."""
    modes, (k, c), form, own, other = elements.modes, _moduli(elements, e, h), 0.0, ZERO, ZERO
    for m in range(modes.start[e], modes.start[e + 1]):
        first, a = modes.first[m] - elements.start[e], load(strain.hourglass.current, m)
        form += modes.weights[first + i] * modes.weights[first + j]
        own, other = own + a * modes.weights[first + i], other + a * modes.weights[first + j]
    even = diagonal(ONES * (form * (k * _hardness(elements, e, strain) + c)))
    return even + outer(own, other * (4.0 * _HARDENING * k))


@inlined
def hourglass_moduli(elements: Elements, e: int, h: float, strain: Strain) -> tuple[float, float]:
    """k (1 + 2 H w) and c, in Pa."""
    k, c = _moduli(elements, e, h)
    return k * _hardness(elements, e, strain), c


@inlined
def _moduli(elements: Elements, e: int, h: float) -> tuple[float, float]:
    """k and c, in Pa."""
    mu, lam, damping = load(elements.material, e)
    k = mu * (3.0 * lam + 2.0 * mu) / (6.0 * (lam + mu))
    return k, k * damping / h


@inlined
def _hardness(elements: Elements, e: int, strain: Strain) -> float:
    """1 + 2 H w."""
    size = 0.0
    for m in range(elements.modes.start[e], elements.modes.start[e + 1]):
        size += dot(load(strain.hourglass.current, m), load(strain.hourglass.current, m))
    return 1.0 + 2.0 * _HARDENING * size


@inlined
def _amplitude(elements: Elements, e: int, m: int, field: Array) -> Vec3:
    """A mode's weights sum to zero, so differences keep it exact far from the origin."""
    first, weights, result = elements.start[e], elements.modes.weights, ZERO
    origin, shift = load(field, elements.nodes[first]), elements.modes.first[m] - first
    for corner in range(first + 1, elements.start[e + 1]):
        offset = load(field, elements.nodes[np.uint64(corner)]) - origin
        result += offset * weights[np.uint64(corner + shift)]
    return result


@inlined
def _share_mode(elements: Elements, e: int, m: int, impulse: Vec3, share: Array) -> None:
    shift = elements.modes.first[m] - elements.start[e]
    for corner in range(elements.start[e], elements.start[e + 1]):
        part = impulse * elements.modes.weights[np.uint64(corner + shift)]
        store(share, corner, load(share, corner) + part)
