"""The point of a segment or triangle nearest to the origin, as weights of its corners."""

from contactsim.numerics.compiler import compiled, inlined
from contactsim.numerics.small import Mat3, Vec3, combine, cross, dot


@inlined
def nearest_on_segment(a: Vec3, b: Vec3) -> float:
    """The weight of `b`."""
    edge = b - a
    return min(max(-dot(a, edge) / max(dot(edge, edge), 1e-300), 0.0), 1.0)


@compiled
def nearest_on_triangle(corners: Mat3) -> Vec3:
    """The barycentric weights of its point that is nearest to the origin."""
    a, b, c = corners
    normal = cross(b - a, c - a)
    areas = Vec3(
        dot(cross(b, c - b), normal), dot(cross(c, a - c), normal), dot(cross(a, b - a), normal)
    )
    if min(areas.x, areas.y, areas.z) > 0.0:
        return areas * (1.0 / (areas.x + areas.y + areas.z))
    ab, bc, ca = nearest_on_segment(a, b), nearest_on_segment(b, c), nearest_on_segment(c, a)
    best = _nearer(corners, Vec3(1.0 - ab, ab, 0.0), Vec3(0.0, 1.0 - bc, bc))
    return _nearer(corners, best, Vec3(ca, 0.0, 1.0 - ca))


@inlined
def _nearer(corners: Mat3, first: Vec3, second: Vec3) -> Vec3:
    p, q = combine(corners, first), combine(corners, second)
    return first if dot(p, p) <= dot(q, q) else second
