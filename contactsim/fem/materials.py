"""Material laws, as first Piola-Kirchhoff stress P (Pa) of the deformation gradient F.

Each has an energy Ψ = Φ(F; μ) + λ/2 θ², where θ is its measure of the change of volume. With Lamé's
μ and λ, all agree with linear elasticity at small strain. A law gives three functions:

    dilation    θ, and G = ∂θ/∂F
    stress      ∂Φ/∂F + q G, for a tension q that is λ θ in even strain
    change      the derivative of that along dF, at constant q

Viscosity is Kelvin-Voigt on the rate of Green's strain E = (FᵀF - I)/2, which no rigid motion
changes. Over a step of length h, with damping time τ:

    P = F S,    S = τ/h (2 μ ΔE + λ tr(ΔE) I)
"""

from contactsim.fem.corotational import (
    corotational_change,
    corotational_dilation,
    corotational_stress,
)
from contactsim.fem.neo_hookean import neo_hookean_change, neo_hookean_dilation, neo_hookean_stress
from contactsim.numerics.compiler import inlined
from contactsim.numerics.small import ONES, Mat3, Vec3, diagonal, dot, outer, transpose

LAWS = ("neo_hookean", "corotational")  # saved problems keep a law by its place here
NEO_HOOKEAN, COROTATIONAL = range(len(LAWS))


def lame_parameters(young: float, poisson: float) -> tuple[float, float]:
    """μ and λ, in the unit of Young's modulus."""
    mu = young / (2 * (1 + poisson))
    return mu, 2 * mu * poisson / (1 - 2 * poisson)


def elastic_stress(f: Mat3, mu: float, lam: float, law: int = NEO_HOOKEAN) -> Mat3:
    """∂Ψ/∂F."""
    theta, g = dilation(law, f)
    return stress(law, f, theta, g, mu, lam * theta)


@inlined
def dilation(law: int, f: Mat3) -> tuple[float, Mat3]:
    return corotational_dilation(f) if law == COROTATIONAL else neo_hookean_dilation(f)


@inlined
def stress(law: int, f: Mat3, theta: float, g: Mat3, mu: float, q: float) -> Mat3:
    if law == COROTATIONAL:
        return corotational_stress(f, theta, g, mu, q)
    return neo_hookean_stress(f, theta, g, mu, q)


@inlined
def stress_change(law: int, f: Mat3, theta: float, g: Mat3, mu: float, q: float, df: Mat3) -> Mat3:
    if law == COROTATIONAL:
        return corotational_change(f, theta, g, mu, q, df)
    return neo_hookean_change(f, theta, g, mu, q, df)


@inlined
def hooke(change: Mat3, mu: float, lam: float) -> Mat3:
    """2 μ ΔE + λ tr(ΔE) I, where ΔE is the symmetric part of `change`."""
    trace = change.x.x + change.y.y + change.z.z
    return (change + transpose(change)) * mu + diagonal(ONES * (lam * trace))


@inlined
def definite_stiffness(rotation: Mat3, g: Mat3, a: Vec3, b: Vec3, mu: float, lam: float) -> Mat3:
    """The stiffness per volume between two corners, whose shape functions have gradients a and b.

    It is the Hessian of μ |sym(Rᵀ dF)|² + λ/2 (G : dF)²: exact for a body that has only been
    turned, near for a deformed one, and never indefinite. That makes it fit to be factored.
    """
    shear = diagonal(ONES * dot(a, b)) + outer(rotation @ b, rotation @ a)
    return shear * mu + outer(g @ a, g @ b) * lam
