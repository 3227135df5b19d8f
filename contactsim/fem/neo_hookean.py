"""The stable Neo-Hookean material of Smith, de Goes and Kim (2018).

    Φ = μ/2 (F:F - 3) - μ θ + μ/2 θ²,    θ = det F - 1

With λ/2 θ², that is their μ/2 (F:F - 3) + (λ + μ)/2 (det F - α)², α = 1 + μ/(λ + μ), but for a
constant.
"""

from contactsim.numerics.compiler import inlined
from contactsim.numerics.small import Mat3, cofactor, cofactor_change, dot, inner


@inlined
def neo_hookean_dilation(f: Mat3) -> tuple[float, Mat3]:
    g = cofactor(f)
    return dot(f.x, g.x) - 1.0, g


@inlined
def neo_hookean_stress(f: Mat3, theta: float, g: Mat3, mu: float, q: float) -> Mat3:
    return f * mu + g * (mu * (theta - 1.0) + q)


@inlined
def neo_hookean_change(f: Mat3, theta: float, g: Mat3, mu: float, q: float, df: Mat3) -> Mat3:
    return df * mu + g * (mu * inner(g, df)) + cofactor_change(f, df) * (mu * (theta - 1.0) + q)
