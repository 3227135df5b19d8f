"""One more contact, for a shape that may turn so far in a step that its patch cannot hold it.

A step takes turning as linear. After a hard blow on a corner, that lets the rest of a shape swing
through what it struck. Its heart, a ball within it, is the same however it turns. Stopping that
changes no motion that the step resolves, since the surface around it is stopped first.
"""

from contactsim.collision.contacts import ContactList, Pair, append, may_close
from contactsim.collision.distance import contact_plane, separation
from contactsim.collision.geometry import Bench
from contactsim.collision.shapes import velocity_at
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.small import ZERO, put, store, vec


@inlined
def may_swing_through(pair: Pair, shape: Record) -> bool:
    """A turn θ that is taken as linear is wrong by extent x θ² / 2."""
    arc = pair.slack + pair.timestep * shape.whirl
    return 0.0 < 2.0 * shape.heart * shape.extent < arc * arc


@compiled
def collide_heart(
    pair: Pair,
    pieces: tuple[int, int],
    a: Record,
    b: Record,
    of_b: bool,
    vertices: Array,
    bench: Bench,
    out: ContactList,
) -> None:
    """A's heart against B, or the reverse."""
    own, other = (b, a) if of_b else (a, b)
    centre, ball = vec(own.position), bench.feature[0]
    put(ball.position, centre)
    store(vertices, ball.first_vertex, ZERO)
    ball.end_vertex, ball.extent, ball.radius = ball.first_vertex + 1, 0.0, own.heart
    plane = separation(ball, other, vertices, ZERO, bench.difference)
    buried = plane.distance <= other.radius  # then the patch knows the way out better
    travel = (vec(own.velocity) - velocity_at(other, centre)) * pair.timestep
    plane = contact_plane(ball, other, vertices, plane, travel, bench.difference)
    ball.radius = 0.0

    normal, gap = plane.normal, plane.distance - own.heart - other.radius
    point = centre - normal * own.heart
    if of_b:
        point, normal = point - normal * gap, -normal
    speeds = velocity_at(a, point), velocity_at(b, point - normal * gap)
    if not buried and may_close(pair, gap, normal, speeds[0] - speeds[1]):
        contact = append(pair, point, normal, gap, speeds, out)
        contact.pieces[0], contact.pieces[1] = pieces
