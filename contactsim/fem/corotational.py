"""Linear elasticity, in axes that turn with the material. F = R S, with R a proper rotation.

Φ = μ |F - R|²,    θ = tr S - 3
"""

from contactsim.fem.law import Law
from contactsim.numerics.compiler import compiled, inlined
from contactsim.numerics.rotations import nearest_rotation
from contactsim.numerics.small import (
    ONES,
    Mat3,
    Vec3,
    cofactor,
    determinant,
    diagonal,
    inner,
    skew,
    transpose,
)

_LEAST_RESISTANCE = 1e-3  # of det(tr S I - S), which is 8 at rest and 0 where R jumps


@inlined
def _dilation(f: Mat3) -> tuple[float, Mat3]:
    rotation = nearest_rotation(f)
    return inner(rotation, f) - 3.0, rotation


@inlined
def _stress(f: Mat3, theta: float, g: Mat3, mu: float, q: float) -> Mat3:
    return (f - g) * (2.0 * mu) + g * q


@compiled
def _change(f: Mat3, theta: float, g: Mat3, mu: float, q: float, df: Mat3) -> Mat3:
    """dR = R skew(ω), where (tr S I - S) ω is the axial vector of Rᵀ dF - dFᵀ R."""
    local, resistance = transpose(g) @ df, diagonal(ONES * (theta + 3.0)) - transpose(g) @ f
    axial = Vec3(local.z.y - local.y.z, local.x.z - local.z.x, local.y.x - local.x.y)
    turn = cofactor(resistance) @ axial * (1.0 / max(determinant(resistance), _LEAST_RESISTANCE))
    return df * (2.0 * mu) + g @ skew(turn) * (q - 2.0 * mu)


COROTATIONAL = Law(_dilation, _stress, _change)
