"""The stable Neo-Hookean material of Smith, de Goes and Kim (2018).

    Φ = μ/2 (F:F - 3) - μ θ + μ/2 θ² + μ/3 max(1 - F:F, 0)³,    θ = det F - 1

With λ/2 θ², that is their μ/2 (F:F - 3) + (λ + μ)/2 (det F - α)², α = 1 + μ/(λ + μ), but for a
constant and the last term. That acts only on what has shrunk to a fifth of its volume in all
directions at once, and keeps a point from being a state of rest.
"""

from contactsim.fem.law import Law
from contactsim.numerics.compiler import inlined
from contactsim.numerics.small import Mat3, cofactor, cofactor_change, dot, inner


@inlined
def _dilation(f: Mat3) -> tuple[float, Mat3]:
    g = cofactor(f)
    return dot(f.x, g.x) - 1.0, g


@inlined
def _stress(f: Mat3, theta: float, g: Mat3, mu: float, q: float) -> Mat3:
    shrunk = max(1.0 - inner(f, f), 0.0)
    return f * (mu * (1.0 - 2.0 * shrunk * shrunk)) + g * (mu * (theta - 1.0) + q)


@inlined
def _change(f: Mat3, theta: float, g: Mat3, mu: float, q: float, df: Mat3) -> Mat3:
    shrunk = max(1.0 - inner(f, f), 0.0)
    spreading = df * (1.0 - 2.0 * shrunk * shrunk) + f * (8.0 * shrunk * inner(f, df))
    turning = cofactor_change(f, df) * (mu * (theta - 1.0) + q)
    return (spreading + g * inner(g, df)) * mu + turning


NEO_HOOKEAN = Law(_dilation, _stress, _change)
