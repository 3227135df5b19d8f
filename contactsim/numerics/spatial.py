"""Six-vectors, about the world's origin and in its axes: twists (v, ω) and wrenches (f, τ)."""

from typing import NamedTuple

from contactsim.numerics.compiler import Array, Record, inlined
from contactsim.numerics.small import Vec3, cross, dot, load, mat, store, vec


class Six(NamedTuple):
    """A twist or a wrench, about the world's origin."""

    linear: Vec3
    angular: Vec3


@inlined
def six(array: Array) -> Six:
    """A (2, 3) array."""
    return Six(load(array, 0), load(array, 1))


@inlined
def put_six(array: Array, a: Six) -> None:
    """Write it to a (2, 3) array."""
    store(array, 0, a.linear)
    store(array, 1, a.angular)


@inlined
def plus(a: Six, b: Six, factor: float) -> Six:
    """a + factor b."""
    return Six(a.linear + b.linear * factor, a.angular + b.angular * factor)


@inlined
def power(twist: Six, wrench: Six) -> float:
    """W: that of a wrench on a twist."""
    return dot(twist.linear, wrench.linear) + dot(twist.angular, wrench.angular)


@inlined
def carry_twist(by: Six, twist: Six) -> Six:
    """by x twist: how fast it changes in a body that moves with the twist `by`."""
    linear = cross(by.angular, twist.linear) + cross(by.linear, twist.angular)
    return Six(linear, cross(by.angular, twist.angular))


@inlined
def carry_wrench(by: Six, wrench: Six) -> Six:
    """by x* wrench: likewise."""
    angular = cross(by.angular, wrench.angular) + cross(by.linear, wrench.linear)
    return Six(cross(by.angular, wrench.linear), angular)


@inlined
def momentum(body: Record, twist: Six) -> Six:
    """Y twist, for a record with a `mass`, its first `moment`, and an `inertia`."""
    moment = vec(body.moment)
    return Six(
        twist.linear * body.mass + cross(twist.angular, moment),
        mat(body.inertia) @ twist.angular + cross(moment, twist.linear),
    )
