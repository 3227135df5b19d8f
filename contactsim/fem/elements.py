"""Impulses and stiffness of linear tetrahedra over one implicit Euler step of length h.

Nodes end the step at x + h v. The elements' impulse is h ∇E(x + h v), in N s, and its derivative by
v is h² ∇²E, in kg. Each is worked out element by element, then gathered node by node.
"""

from typing import NamedTuple

import numpy as np

from contactsim.fem.materials import (
    definite_stiffness,
    elastic_stress,
    elastic_stress_change,
    hooke,
)
from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes
from contactsim.numerics.rotations import nearest_orthogonal
from contactsim.numerics.small import (
    Mat3,
    cofactor,
    dot,
    load,
    load_mat,
    store,
    store_mat,
    transpose,
)
from contactsim.numerics.sparse import BlockMatrix, find_entry


class Elements(NamedTuple):
    """Tetrahedra over n nodes. A corner is numbered 4 x its element + its place in the element."""

    nodes: Array  # (e, 4)
    gradient: Array  # (4 e, 3), 1/m: of each corner's shape function, at rest
    volume: Array  # (e,), m³ at rest
    material: Array  # (e, 3): μ (Pa), λ (Pa), damping time (s)
    corner_start: Array  # (n + 1,): node i owns corners[corner_start[i]:corner_start[i + 1]]
    corners: Array  # (4 e,)


class Strain(NamedTuple):
    """What is kept of each element during a solve."""

    initial: Array  # (e, 3, 3), F at the start of the step
    current: Array  # (e, 3, 3), F at the velocities last evaluated
    viscous: Array  # (e, 3, 3), Pa, the viscous stress S there
    rotation: Array  # (e, 3, 3), scratch
    share: Array  # (4 e, 3), scratch: each corner's part of its node's sum


def make_elements(rest: Array, nodes: Array, material: Array) -> Elements:
    """Elements from rest positions (n, 3) and positively ordered tetrahedra (e, 4)."""
    edges = rest[nodes[:, 1:]] - rest[nodes[:, :1]]
    gradient = np.linalg.inv(edges).transpose(0, 2, 1)
    gradient = np.concatenate([-gradient.sum(axis=1, keepdims=True), gradient], axis=1)
    counts = np.bincount(nodes.ravel(), minlength=len(rest))
    return Elements(
        nodes=np.ascontiguousarray(nodes),
        gradient=gradient.reshape(-1, 3).copy(),
        volume=np.linalg.det(edges) / 6,
        material=np.ascontiguousarray(material),
        corner_start=np.concatenate([[0], np.cumsum(counts)]),
        corners=np.argsort(nodes.ravel(), kind="stable"),
    )


def make_strain(count: int) -> Strain:
    initial, current, viscous, rotation = (np.zeros((count, 3, 3)) for _ in range(4))
    return Strain(initial, current, viscous, rotation, np.zeros((4 * count, 3)))


@compiled
def begin_step(elements: Elements, position: Array, strain: Strain) -> None:
    for e in range(lane(), len(elements.volume), lanes()):
        store_mat(strain.initial, e, _field_gradient(elements, e, position))
    barrier()


@compiled
def add_impulse(elements: Elements, h: float, velocity: Array, strain: Strain, out: Array) -> None:
    """out += h ∇E(x + h v)."""
    for e in range(lane(), len(elements.volume), lanes()):
        mu, lam, damping = load(elements.material, e)
        initial, change = load_mat(strain.initial, e), _field_gradient(elements, e, velocity) * h
        f = initial + change
        store_mat(strain.current, e, f)
        stress = elastic_stress(f, mu, lam)
        if damping > 0.0:
            viscous = hooke(transpose(initial + change * 0.5) @ change, mu, lam) * (damping / h)
            store_mat(strain.viscous, e, viscous)
            stress += f @ viscous
        _share_out(elements, e, stress * (h * elements.volume[e]), strain.share)
    _gather(elements, strain.share, out)


@compiled
def add_impulse_change(elements: Elements, h: float, dv: Array, strain: Strain, out: Array) -> None:
    """out += h² ∇²E dv, exactly, at the velocities that `add_impulse` last saw."""
    for e in range(lane(), len(elements.volume), lanes()):
        mu, lam, damping = load(elements.material, e)
        f, df = load_mat(strain.current, e), _field_gradient(elements, e, dv)
        stress = elastic_stress_change(f, df, mu, lam)
        if damping > 0.0:
            stress += f @ hooke(transpose(f) @ df, mu, lam) * (damping / h)
            stress += df @ load_mat(strain.viscous, e)
        _share_out(elements, e, stress * (h * h * elements.volume[e]), strain.share)
    _gather(elements, strain.share, out)


@compiled
def add_stiffness(elements: Elements, h: float, strain: Strain, out: BlockMatrix) -> None:
    """out += a positive semidefinite stand-in for h² ∇²E."""
    for e in range(lane(), len(elements.volume), lanes()):
        store_mat(strain.rotation, e, nearest_orthogonal(load_mat(strain.current, e)))
    barrier()
    for node in range(lane(), len(elements.corner_start) - 1, lanes()):
        for place in range(elements.corner_start[node], elements.corner_start[node + 1]):
            corner = elements.corners[place]
            e, own = corner // 4, load(elements.gradient, corner)
            mu, lam = _step_moduli(elements, e, h)
            rotation, swelling = load_mat(strain.rotation, e), cofactor(load_mat(strain.current, e))
            for k in range(4):
                other = load(elements.gradient, 4 * e + k)
                block = definite_stiffness(rotation, swelling, own, other, mu, lam)
                entry = find_entry(out, node, elements.nodes[e, k])
                store_mat(out.value, entry, load_mat(out.value, entry) + block)
    barrier()


@inlined
def node_stiffness(elements: Elements, h: float, node: int) -> float:
    """The mean diagonal of a node's own block of h² ∇²E at rest, in kg."""
    result = 0.0
    for place in range(elements.corner_start[node], elements.corner_start[node + 1]):
        corner = elements.corners[place]
        mu, lam = _step_moduli(elements, corner // 4, h)
        gradient = load(elements.gradient, corner)
        result += (4.0 * mu + lam) / 3.0 * dot(gradient, gradient)
    return result


@inlined
def _step_moduli(elements: Elements, e: int, h: float) -> tuple[float, float]:
    """μ and λ, times the volume and h (h + τ): what elasticity and viscosity resist with."""
    mu, lam, damping = load(elements.material, e)
    scale = elements.volume[e] * h * (h + damping)
    return mu * scale, lam * scale


@inlined
def _field_gradient(elements: Elements, e: int, field: Array) -> Mat3:
    """∇ of a field given at the nodes. Differences keep it exact far from the origin."""
    origin = load(field, elements.nodes[e, 0])
    edges = Mat3(
        load(field, elements.nodes[e, 1]) - origin,
        load(field, elements.nodes[e, 2]) - origin,
        load(field, elements.nodes[e, 3]) - origin,
    )
    return transpose(edges) @ _last_gradients(elements.gradient, e)


@inlined
def _share_out(elements: Elements, e: int, stress: Mat3, share: Array) -> None:
    """Give each corner stress @ its gradient. The four sum to zero."""
    a, b, c = _last_gradients(elements.gradient, e) @ transpose(stress)
    store(share, 4 * e, -(a + b + c))
    store(share, 4 * e + 1, a)
    store(share, 4 * e + 2, b)
    store(share, 4 * e + 3, c)


@inlined
def _last_gradients(gradient: Array, e: int) -> Mat3:
    return Mat3(load(gradient, 4 * e + 1), load(gradient, 4 * e + 2), load(gradient, 4 * e + 3))


@compiled
def _gather(elements: Elements, share: Array, out: Array) -> None:
    barrier()
    for node in range(lane(), len(out), lanes()):
        result = load(out, node)
        for place in range(elements.corner_start[node], elements.corner_start[node + 1]):
            result += load(share, elements.corners[place])
        store(out, node, result)
    barrier()
