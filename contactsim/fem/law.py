"""What a material law gives: first Piola-Kirchhoff stress P (Pa), of the deformation gradient F.

Each has an energy Ψ = Φ(F; μ) + λ/2 θ², where θ is its measure of the change of volume. With Lamé's
μ and λ, all agree with linear elasticity at small strain.
"""

from collections.abc import Callable
from typing import NamedTuple

from contactsim.numerics.small import Mat3


class Law(NamedTuple):
    """Three functions of compiled code."""

    dilation: Callable[[Mat3], tuple[float, Mat3]]
    """(F): θ, and G = ∂θ/∂F."""
    stress: Callable[[Mat3, float, Mat3, float, float], Mat3]
    """(F, θ, G, μ, q): ∂Φ/∂F + q G, for a tension q that is λ θ in even strain."""
    change: Callable[[Mat3, float, Mat3, float, float, Mat3], Mat3]
    """(F, θ, G, μ, q, dF): the derivative of that along dF, at constant q."""
