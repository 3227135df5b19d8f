"""Problems whose answers are known, in FCLIB's files."""

import h5py
import numpy as np
import scipy.sparse


def known_problem(seed, dofs=20, contacts=5):
    """Made from its answer, in which contacts stick, slide and part in turn."""
    rng = np.random.default_rng(seed)
    root, h = rng.normal(size=(dofs, dofs)), rng.normal(size=(dofs, 3 * contacts))
    mass, mu = root @ root.T + np.eye(dofs), rng.uniform(0.1, 0.4, contacts)
    r, u = np.zeros((2, contacts, 3))
    r[0::3] = 1, 0.03, -0.05
    r[1::3, 0], r[1::3, 1], u[1::3, 1], u[2::3] = 2, -2 * mu[1::3], 0.5, (0.3, 1, -1)
    v = rng.normal(size=dofs)
    return mass, h, mass @ v - h @ r.ravel(), u.ravel() - h.T @ v, mu, r


def write_matrix(group, dense, layout):
    matrix = getattr(scipy.sparse, f"{layout}_array")(dense)
    i, p = (matrix.row, matrix.col) if layout == "coo" else (matrix.indices, matrix.indptr)
    nz = {"coo": matrix.nnz, "csc": -1, "csr": -2}[layout]
    fields = {"m": [len(dense)], "n": [dense.shape[1]], "nz": [nz], "i": i, "p": p}
    group.update(fields | {"x": matrix.data})


def write_fclib(path, form, layout="csc", seed=0):
    mass, h, f, w, mu, r = known_problem(seed)
    with h5py.File(path, "w") as file:
        group, spread = file.create_group(f"fclib_{form}"), np.linalg.solve(mass, h).T
        if form == "global":
            matrices, vectors = {"M": mass, "H": h}, {"f": f, "w": w}
        else:
            matrices, vectors = {"W": spread @ h}, {"q": spread @ f + w}
        for name, matrix in matrices.items():
            write_matrix(group.create_group(name), matrix, layout)
        group.create_group("vectors").update(vectors | {"mu": mu})
        group["spacedim"] = [3]
    return r
