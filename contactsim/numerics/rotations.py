"""Rotations. Quaternions are x, y, z, w."""

import math

from contactsim.numerics.compiler import Array, compiled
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
    norm,
    put,
    skew,
    vec,
)


@compiled
def rotation_matrix(quaternion: Array) -> Mat3:
    axis = skew(vec(quaternion))
    return diagonal(ONES) + (axis * quaternion[3] + axis @ axis) * 2.0


@compiled
def turn(rotation: Vec3, quaternion: Array) -> None:
    """Turn a quaternion further, in place, by a rotation vector in world axes."""
    angle = max(norm(rotation), 1e-100)
    a, a_w = rotation * (math.sin(0.5 * angle) / angle), math.cos(0.5 * angle)
    b, b_w = vec(quaternion), quaternion[3]
    c, c_w = b * a_w + a * b_w + cross(a, b), a_w * b_w - dot(a, b)
    scale = 1.0 / math.sqrt(dot(c, c) + c_w * c_w)
    put(quaternion, c * scale)
    quaternion[3] = c_w * scale


@compiled
def nearest_orthogonal(m: Mat3) -> Mat3:
    """The orthogonal factor of m's polar decomposition, to about 1e-4, by Newton's iteration."""
    for _ in range(30):
        volume = determinant(m)
        if abs(volume) < 1e-9:
            return diagonal(ONES)
        change = (cofactor(m) * (1.0 / volume) - m) * 0.5
        m += change
        if inner(change, change) < 1e-4:
            break
    return m
