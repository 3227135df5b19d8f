"""Rotations. Quaternions are x, y, z, w."""

import math

from contactsim.numerics.compiler import Array, compiled
from contactsim.numerics.small import (
    ONES,
    Mat3,
    Vec3,
    cofactor,
    cross,
    diagonal,
    dot,
    inner,
    norm,
    put,
    skew,
    transpose,
    vec,
)


@compiled
def rotation_matrix(quaternion: Array) -> Mat3:
    """Of a unit quaternion."""
    axis = skew(vec(quaternion))
    return diagonal(ONES) + (axis * quaternion[3] + axis @ axis) * 2.0


@compiled
def put_quaternion(m: Mat3, out: Array) -> None:
    """That of a rotation matrix, with w ≥ 0. Shepperd's way, from its largest entry."""
    odd = Vec3(m.z.y - m.y.z, m.x.z - m.z.x, m.y.x - m.x.y)  # 4 w (x, y, z)
    w = 1.0 + m.x.x + m.y.y + m.z.z  # 4 w²
    even, axis, most = m + transpose(m) + diagonal(ONES * (2.0 - w)), odd, w  # 4 (x, y, z) ⊗ itself
    for k in range(3):
        if even[k][k] > most:
            axis, w, most = even[k], odd[k], even[k][k]
    scale = math.copysign(0.5, w) / math.sqrt(most)
    put(out, axis * scale)
    out[3] = w * scale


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
def nearest_rotation(m: Mat3) -> Mat3:
    """The proper rotation R that makes t = R : m greatest. Where several do, the identity.

    t is the sum of m's signed singular values, and so the largest root of
    (t² - m:m)² - 8 t det m - 4 |cof m|². Newton's method comes down on it, and R = ∂t/∂m.
    """
    cof, size = cofactor(m), inner(m, m)
    volume, areas, t = dot(m.x, cof.x), inner(cof, cof), math.sqrt(3.0 * size)
    for _ in range(60):
        slope = t * (t * t - size) - 2.0 * volume
        if not slope > 1e-7 * t * size:
            return diagonal(ONES)
        step = ((t * t - size) ** 2 - 8.0 * t * volume - 4.0 * areas) / (4.0 * slope)
        t -= step
        if step < 1e-9 * t:
            break
    slope = t * (t * t - size) - 2.0 * volume
    return (m * (t * t + size) + (cof * t - m @ transpose(m) @ m) * 2.0) * (1.0 / slope)
