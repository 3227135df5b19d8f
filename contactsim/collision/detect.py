"""Finds every contact that could close within the step, so that nothing tunnels."""

from contactsim.collision.bounds import bound, bounds_meet, is_beside
from contactsim.collision.broad import build_tree, find_neighbours
from contactsim.collision.contacts import ContactList, Pair, append, inherit, may_close
from contactsim.collision.distance import contact_plane, separation
from contactsim.collision.geometry import Geometry, Scratch
from contactsim.collision.patch import find_patch
from contactsim.collision.shapes import COMPOUND, PLANE, SOFT, place, velocity_at
from contactsim.collision.soft import collide_soft
from contactsim.collision.soft_pairs import collide_soft_pair
from contactsim.numerics.compiler import Array, Kernel, Record, compiled, inlined
from contactsim.numerics.small import ZERO, load, norm, vec


def collision_detection(
    geometry: Geometry,
    position: Array,
    velocity: Array,
    slack: Array,
    timestep: float,
    previous: ContactList,
    scratch: Scratch,
    out: ContactList,
) -> None:
    """Fill `out`. `slack` says, for each shape, how far it may stray from its present course."""
    shapes = geometry.shapes
    for i in range(len(shapes)):
        bound(shapes[i], position, slack[i], timestep)
        shapes[i].placed = False
    for i in range(len(scratch.refitted)):
        scratch.refitted[i] = False
    out.used[0] = 0
    build_tree(shapes, scratch.tree)
    for i in range(len(shapes)):
        for j in scratch.tree.found[: find_neighbours(shapes, scratch.tree, i)]:
            a, b = shapes[i], shapes[j]
            as_one = a.frame == b.frame and a.kind != SOFT
            if as_one or not geometry.allowed[geometry.group[a.part], geometry.group[b.part]]:
                continue
            pair = Pair(i, j, slack[i] + slack[j], timestep)
            if b.kind == SOFT:
                collide_soft_pair(pair, geometry, position, velocity, slack, scratch, out)
            elif not _are_apart(pair, a, b):
                _place_pieces(a, geometry.pieces, position, slack[i], timestep)
                _place_pieces(b, geometry.pieces, position, slack[j], timestep)
                _collide_pieces(pair, geometry, position, velocity, scratch, out)
    if out.used[0] <= len(out.items):
        inherit(previous, out)


DETECT = Kernel(collision_detection)


@compiled
def _place_pieces(
    shape: Record, pieces: Array, position: Array, slack: float, timestep: float
) -> None:
    """Once a step, and only when something is near."""
    if not shape.placed:
        shape.placed = True
        for k in range(shape.first_piece, shape.end_piece):
            place(shape, pieces[k])
            bound(pieces[k], position, slack, timestep)


@inlined
def _collide_pieces(
    pair: Pair,
    geometry: Geometry,
    position: Array,
    velocity: Array,
    scratch: Scratch,
    out: ContactList,
) -> None:
    """A convex shape is its own only piece."""
    first, second = geometry.shapes[pair.a], geometry.shapes[pair.b]
    for i in range(first.first_piece, max(first.end_piece, first.first_piece + 1)):
        a = geometry.pieces[i] if first.kind == COMPOUND else first
        if first.kind == COMPOUND and (not bounds_meet(a, second) or _are_apart(pair, a, second)):
            continue
        for j in range(second.first_piece, max(second.end_piece, second.first_piece + 1)):
            b = geometry.pieces[j] if second.kind == COMPOUND else second
            if second.kind == COMPOUND and (not bounds_meet(a, b) or _are_apart(pair, a, b)):
                continue
            if a.kind == SOFT:
                reach = _reach(pair, a, b)
                collide_soft(pair, b, reach, geometry, position, velocity, scratch, out)
            else:
                _collide_rigid(pair, (i, j), a, b, geometry, scratch, out)


@inlined
def _reach(pair: Pair, a: Record, b: Record) -> float:
    """The widest gap that the step could close."""
    return pair.slack + pair.timestep * (
        norm(vec(a.velocity) - vec(b.velocity)) + a.whirl + b.whirl
    )


@compiled
def _are_apart(pair: Pair, a: Record, b: Record) -> bool:
    if a.kind == SOFT or b.kind == PLANE:
        return False
    return is_beside(a, b, _reach(pair, a, b)) or is_beside(b, a, _reach(pair, a, b))


@inlined
def _collide_rigid(
    pair: Pair,
    pieces: tuple[int, int],
    a: Record,
    b: Record,
    geometry: Geometry,
    scratch: Scratch,
    out: ContactList,
) -> None:
    vertices = geometry.hulls.vertices
    plane = separation(a, b, vertices, ZERO, scratch.difference)
    if plane.distance - a.radius - b.radius > _reach(pair, a, b):
        return
    travel = (velocity_at(a, plane.point) - velocity_at(b, plane.point)) * pair.timestep
    plane = contact_plane(a, b, vertices, plane, travel, scratch.difference)
    count, normal = find_patch(a, b, geometry.hulls, plane, scratch.patch)
    for k in range(count):
        point, gap = load(scratch.patch.points, k), scratch.patch.gaps[k]
        own, other = velocity_at(a, point), velocity_at(b, point - normal * gap)
        if may_close(pair, gap, normal, own - other):
            contact = append(pair, point, normal, gap, (own, other), out)
            contact.pieces[0], contact.pieces[1] = pieces
