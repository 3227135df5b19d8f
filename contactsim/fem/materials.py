"""Material laws, as first Piola-Kirchhoff stress P (Pa) of the deformation gradient F.

Elasticity is the stable Neo-Hookean energy of Smith, de Goes and Kim (2018), as Macklin et al.
(2019) use it. With Lamé's parameters μ and λ it agrees with linear elasticity at small strain:

    Ψ = μ/2 (F:F - 3) + (λ + μ)/2 (det F - α)²,    α = 1 + μ/(λ + μ)

Viscosity is Kelvin-Voigt on the rate of Green's strain E = (FᵀF - I)/2, which no rigid motion
changes. Over a step of length h, with damping time τ:

    P = F S,    S = τ/h (2 μ ΔE + λ tr(ΔE) I)
"""

from contactsim.numerics.compiler import inlined
from contactsim.numerics.small import (
    ONES,
    Mat3,
    Vec3,
    cofactor,
    cross,
    determinant,
    diagonal,
    dot,
    inner,
    outer,
    transpose,
)


def lame_parameters(young: float, poisson: float) -> tuple[float, float]:
    """μ and λ, in the unit of Young's modulus."""
    mu = young / (2 * (1 + poisson))
    return mu, 2 * mu * poisson / (1 - 2 * poisson)


@inlined
def elastic_stress(f: Mat3, mu: float, lam: float) -> Mat3:
    """∂Ψ/∂F."""
    return f * mu + cofactor(f) * _pressure(f, mu, lam)


@inlined
def elastic_stress_change(f: Mat3, df: Mat3, mu: float, lam: float) -> Mat3:
    """The derivative of `elastic_stress` along `df`."""
    volume_gradient = cofactor(f)
    gradient_change = Mat3(
        cross(df.y, f.z) + cross(f.y, df.z),
        cross(df.z, f.x) + cross(f.z, df.x),
        cross(df.x, f.y) + cross(f.x, df.y),
    )
    pressure_change = (lam + mu) * inner(volume_gradient, df)
    return df * mu + volume_gradient * pressure_change + gradient_change * _pressure(f, mu, lam)


@inlined
def _pressure(f: Mat3, mu: float, lam: float) -> float:
    """∂Ψ/∂(det F)."""
    return (lam + mu) * (determinant(f) - 1.0) - mu


@inlined
def hooke(change: Mat3, mu: float, lam: float) -> Mat3:
    """2 μ ΔE + λ tr(ΔE) I, where ΔE is the symmetric part of `change`."""
    trace = change.x.x + change.y.y + change.z.z
    return (change + transpose(change)) * mu + diagonal(ONES * (lam * trace))


@inlined
def definite_stiffness(
    rotation: Mat3, volume_gradient: Mat3, a: Vec3, b: Vec3, mu: float, lam: float
) -> Mat3:
    """The stiffness per volume between two corners, whose shape functions have gradients a and b.

    It is the Hessian of μ |sym(Rᵀ dF)|² + λ/2 (cof F : dF)²: exact for a body that has only been
    turned, near for a deformed one, and never indefinite. That makes it fit to be factored.
    """
    shear = diagonal(ONES * dot(a, b)) + outer(rotation @ b, rotation @ a)
    return shear * mu + outer(volume_gradient @ a, volume_gradient @ b) * lam
