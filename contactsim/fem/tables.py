"""The arrays that describe finite elements, and those that a solve keeps of them.

An element is a cluster of linear tetrahedra. Its F is their mean, and they differ from that by its
hourglass modes: amplitudes a, such that Σ |a|² is the mean of |F of a tetrahedron - F|². Both are
linear in the positions of its k corners, which leave it k - 4 such modes.
"""

from typing import NamedTuple

import numpy as np

from contactsim.numerics.compiler import Array


class Modes(NamedTuple):
    """The hourglass modes of all the elements."""

    start: Array  # (e + 1,): element i has the modes from start[i] up to start[i + 1]
    first: Array  # (m,), where each mode's weights begin
    weights: Array  # 1/m, one for each corner of its element: a = Σ weight x


class Elements(NamedTuple):
    """The e elements of all the soft bodies, with their c corners."""

    start: Array  # (e + 1,): element i has the corners from start[i] up to start[i + 1]
    nodes: Array  # (c,), of each corner
    gradient: Array  # (c, 3), 1/m: F = Σ x ⊗ gradient
    volume: Array  # (e,), m³ at rest
    material: Array  # (e, 3): μ (Pa), λ (Pa), damping time (s)
    law: Array  # (e,), its place in `laws.LAWS`
    modes: Modes
    owner: Array  # (c,), the element of each corner
    corner_start: Array  # (n + 1,): node i owns corners[corner_start[i]:corner_start[i + 1]]
    corners: Array  # (c,)


class Hourglass(NamedTuple):
    """(m, 3) each."""

    initial: Array  # a at the start of the step
    current: Array  # a
    change: Array  # z, of Fᵀ a over the step
    scratch: Array


class Strain(NamedTuple):
    """What is kept of each element during a solve, at the velocities last evaluated."""

    initial: Array  # (e, 3, 3), F at the start of the step
    current: Array  # (e, 3, 3), F
    swelling: Array  # (e, 3, 3), G
    viscous: Array  # (e, 3, 3), Pa, the viscous stress S
    rotation: Array  # (e, 3, 3), scratch
    dilation: Array  # (e,), θ
    pressure: Array  # (e,), p, Pa
    share: Array  # (c, 3), scratch: each corner's part of its node's sum
    hourglass: Hourglass


def make_elements(
    rest: Array,
    nodes: Array,
    material: Array,
    law: Array | None = None,
    cluster: Array | None = None,
) -> Elements:
    """From rest positions (n, 3) and positively ordered tetrahedra (t, 4).

    `cluster` is the element of each, which by default is one of its own. The rest is by element.
    """
    edges = rest[nodes[:, 1:]] - rest[nodes[:, :1]]
    gradient, volume = np.linalg.inv(edges).transpose(0, 2, 1), np.linalg.det(edges) / 6
    gradient = np.concatenate([-gradient.sum(axis=1, keepdims=True), gradient], axis=1)
    return clustered(len(rest), nodes, gradient, volume, material, law, cluster)


def clustered(
    n: int,
    nodes: Array,
    gradient: Array,
    volume: Array,
    material: Array,
    law: Array | None = None,
    cluster: Array | None = None,
) -> Elements:
    """Likewise, from the tetrahedra's volumes and their shape functions' gradients (t, 4, 3)."""
    cluster = np.arange(len(nodes)) if cluster is None else cluster
    keys, corner = np.unique((cluster[:, None] * n + nodes).ravel(), return_inverse=True)
    (owner, node), corner = np.divmod(keys, max(n, 1)), corner.reshape(-1, 4)
    start = np.searchsorted(owner, np.arange(len(material) + 1))
    volumes, mean = np.bincount(cluster, volume).astype(float), np.zeros((len(keys), 3))
    share = (volume / volumes[cluster])[:, None, None]
    np.add.at(mean, corner, gradient * share)
    products = gradient @ gradient.transpose(0, 2, 1) * share
    corners = np.argsort(node, kind="stable")
    return Elements(
        start=start,
        nodes=node,
        gradient=mean,
        volume=volumes,
        material=np.ascontiguousarray(material),
        law=np.zeros(len(material), int) if law is None else np.ascontiguousarray(law),
        modes=_find_modes(start, mean, cluster, corner - start[cluster, None], products),
        owner=owner,
        corner_start=np.searchsorted(node[corners], np.arange(n + 1)),
        corners=corners,
    )


def _find_modes(start: Array, mean: Array, cluster: Array, places: Array, products: Array) -> Modes:
    """The eigenvectors of Q_ij = mean of (g_i · g_j) - mean g_i · mean g_j, times √eigenvalue.

    Each tetrahedron has its part of the first term in `products`, for `places` in its element.
    """
    sizes = np.diff(start)
    mode_start = np.append(0, np.cumsum(sizes - 4))
    first = np.append(0, np.cumsum(np.repeat(sizes, sizes - 4)))
    weights = np.zeros(first[-1])
    for size in np.unique(sizes[sizes > 4]):
        group, members = np.flatnonzero(sizes == size), sizes[cluster] == size
        means, own = mean[start[group, None] + np.arange(size)], places[members]
        forms, which = -means @ means.transpose(0, 2, 1), np.searchsorted(group, cluster[members])
        np.add.at(forms, (which[:, None, None], own[:, :, None], own[:, None]), products[members])
        values, vectors = np.linalg.eigh(forms)
        scaled = (vectors * np.sqrt(values.clip(0))[:, None]).transpose(0, 2, 1)[:, 4:]
        entries = first[mode_start[group], None] + np.arange(size * (size - 4))
        weights[entries] = scaled.reshape(entries.shape)
    return Modes(mode_start, first[:-1], weights)


def make_strain(count: int, corners: int | None = None) -> Strain:
    """For so many elements, with so many corners in all."""
    corners = corners or 4 * count
    matrices, numbers = np.zeros((5, count, 3, 3)), np.zeros((2, count))
    hourglass = Hourglass(*np.zeros((4, corners - 4 * count, 3)))
    return Strain._make([*matrices, *numbers, np.zeros((corners, 3)), hourglass])
