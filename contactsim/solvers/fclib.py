"""Reads the frictional contact problems of FCLIB, in HDF5, and measures FCLIB's error.

    global form    M v = H r + f,    u = Hᵀ v + w
    local form     u = W r + q

The local form has no velocities. It is given some, by W ≈ J Jᵀ with M = I, and what that leaves out
of W r is moved to the bias between solves.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from contactsim.errors import SceneError, within
from contactsim.numerics.compiler import Array
from contactsim.solvers.matrices import contact_problem
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.stopping import Settings
from contactsim.support import limits
from contactsim.support.confined import confined
from contactsim.support.files import check_file

Form = dict[str, Array]  # flat, by their paths in its group, as in "vectors/mu"
_FAILURE = "cannot be read as an FCLIB problem"
TARGET = 1e-8  # the error at which FCLIB counts a problem as solved
_ROUNDS = 10
_COMPRESSED = {-1: scipy.sparse.csc_array, -2: scipy.sparse.csr_array}
_SHIFT = 1e-11  # of its diagonal, added to a W that redundant contacts make singular


class Fclib(NamedTuple):
    """A problem of the FCLIB collection, with its own measure of error."""

    problem: Problem
    free: Array  # q
    rates: Callable[[Array], Array]  # r to W r
    left_out: Any = None  # W - J Jᵀ, of the local form

    def error(self) -> float:
        """|r - nearest(r - û)| / |q|, where û = u + (μ |u_t|, 0, 0)."""
        r, friction = self.problem.impulse, self.problem.laws.friction
        u = (self.rates(r.ravel()) + self.free).reshape(-1, 3)
        u[:, 0] += friction * np.hypot(u[:, 1], u[:, 2])
        size = np.linalg.norm(self.free) or 1.0
        return float(np.linalg.norm(r - _nearest_in_cones(r - u, friction)) / size)

    def solve(self, solve: Callable[[Settings], Report], target: float, most: int) -> Report:
        """In rounds of at most so many iterations. The report's residual is FCLIB's error."""
        tolerance, iterations = target * (float(np.linalg.norm(self.free)) or 1.0), 0
        for _ in range(_ROUNDS):
            report = solve(Settings(tolerance, tolerance, most))
            iterations += report.iterations
            if not target <= (error := self.error()) < np.inf:
                break
            tolerance *= 0.1 if report.converged else 1.0
            if self.left_out is not None:
                left_out = self.left_out @ self.problem.impulse.ravel()
                self.problem.laws.bias[:] = (self.free + left_out).reshape(-1, 3)
        return Report(iterations, error, error < target)


def read_fclib(path: Path) -> Fclib:
    """From an HDF5 file, in its local or its global form."""
    with within(path):
        size = check_file(path, limits.ARRAY_BYTES)
        read, form = confined(partial(_unpack, path), size, _FAILURE)
        try:
            return read(form, _read_friction(form))
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            reason = f"it has no {error}" if isinstance(error, KeyError) else error
            raise SceneError(f"{_FAILURE}: {reason}") from None


def _unpack(path: Path) -> tuple[Callable[[Form, Array], Fclib], Form]:
    """The reader of its form, and that form's numbers."""
    with h5py.File(path) as file:
        for name, read in (("fclib_global", _read_global), ("fclib_local", _read_local)):
            if name in file:
                found: dict[str, Any] = {}
                file[name].visititems(found.__setitem__)
                sets = {k: v for k, v in found.items() if isinstance(v, h5py.Dataset)}
                limits.ARRAY_BYTES.check(sum(data.nbytes for data in sets.values()))
                return read, {k: np.ravel(v) for k, v in sets.items() if v.dtype.kind in "iuf"}
    raise SceneError("it has neither the group fclib_global nor fclib_local")


def _read_friction(form: Form) -> Array:
    if (dimensions := _numbers(form, "spacedim").item()) != 3:
        raise ValueError(f"it has {dimensions} dimensions, and only 3 are read")
    if {"G", "V"} & {path.partition("/")[0] for path in form}:
        raise ValueError("it has equality constraints, which are not read")
    friction = _numbers(form, "vectors/mu")
    if len(friction) == 0 or friction.min() < 0:
        raise ValueError("it has no contacts, or one with negative friction")
    return friction


def _read_global(form: Form, friction: Array) -> Fclib:
    f, w = _numbers(form, "vectors/f"), _numbers(form, "vectors/w", 3 * len(friction))
    mass, h = _matrix(form, "M", len(f), len(f)), _matrix(form, "H", len(f), len(w))
    if mass.diagonal().min() <= 0:
        raise ValueError("its M is not positive definite")
    inverse = scipy.sparse.linalg.splu(mass).solve
    problem = contact_problem(mass, f, h.T, w, friction)
    return Fclib(problem, h.T @ inverse(f) + w, lambda r: h.T @ inverse(h @ r))


def _read_local(form: Form, friction: Array) -> Fclib:
    q = _numbers(form, "vectors/q", 3 * len(friction))
    delassus = _matrix(form, "W", len(q), len(q))
    root = _root_of(delassus)
    problem = contact_problem(scipy.sparse.identity(len(q)), 0 * q, root, q, friction)
    return Fclib(problem, q, delassus.dot, delassus - root @ root.T)


def _root_of(matrix: Any) -> Any:
    """The sparse Cholesky factor of its symmetric part, shifted no more than it must be."""
    diagonal = scipy.sparse.diags(np.abs(matrix.diagonal()) + _SHIFT * matrix.diagonal().max())
    for shift in _SHIFT * 10.0 ** np.arange(11):
        definite = scipy.sparse.csc_matrix((matrix + matrix.T) / 2 + shift * diagonal)
        lu = scipy.sparse.linalg.splu(definite, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        if lu.U.diagonal().min() > 0:
            return (lu.L @ scipy.sparse.diags(np.sqrt(lu.U.diagonal()))).tocsr()[lu.perm_r]
    raise ValueError("its W is not positive semidefinite")


def _numbers(form: Form, name: str, count: int | None = None) -> Array:
    values = form[name]
    if count not in (None, len(values)):
        raise ValueError(f"{name} has {len(values)} numbers, not {count}")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} has a number that is not finite")
    return values


def _matrix(form: Form, name: str, rows: int, columns: int) -> Any:
    """`nz` is the count of triplets (i, p, x), or else says how `p` compresses them."""
    m, n, nz = (_numbers(form, f"{name}/{key}", 1).item() for key in ("m", "n", "nz"))
    if (shape := (m, n)) != (rows, columns):
        raise ValueError(f"{name} has the shape {shape}, not {(rows, columns)}")
    i, p, x = (form[f"{name}/{key}"] for key in "ipx")
    if nz >= 0:
        matrix = scipy.sparse.csc_array((x[:nz], (i[:nz], p[:nz])), shape)
    elif nz not in _COMPRESSED or (np.diff(starts := p[: 1 + shape[nz]].astype(int)) < 0).any():
        raise ValueError(f"{name} is not compressed by rows or by columns")
    else:
        matrix = _COMPRESSED[nz]((x, i, starts), shape)
    matrix.check_format(full_check=True)
    if not np.isfinite(matrix.data).all():
        raise ValueError(f"{name} has a number that is not finite")
    return matrix.tocsc().astype(float)


def _nearest_in_cones(z: Array, friction: Array) -> Array:
    across = np.hypot(z[:, 1], z[:, 2])
    normal = np.maximum(z[:, 0] + friction * across, 0) / (1 + friction**2)
    share = friction * normal / np.where(across > 0, across, 1)
    inside = (across <= friction * z[:, 0]) & (z[:, 0] >= 0)
    return np.where(inside[:, None], z, np.c_[normal, z[:, 1:] * share[:, None]])
