"""The seam for deformable bodies: all that Newton's method asks of them.

A deformable is a range of nodes, with elements that have an energy E, and a surface. Today every
element is a cluster of tetrahedra. Another kind, such as a rod or a shell, adds its table to
`Elements` and its terms to the functions here.
"""

import numpy as np
import scipy.sparse

from contactsim.fem import elements as solids
from contactsim.fem import stiffness
from contactsim.fem.elements import Strain
from contactsim.numerics.compiler import Array, inlined
from contactsim.numerics.lanes import lane, lanes
from contactsim.numerics.sparse import BlockMatrix
from contactsim.solvers.problem import Problem


@inlined
def has_deformables(problem: Problem) -> bool:
    """Whether any element acts in it."""
    return len(problem.elements.volume) > 0


@inlined
def first_deformable(problem: Problem) -> int:
    """The first block that an element acts on. All later ones are nodes too."""
    return problem.soft_start[0] if has_deformables(problem) else len(problem.velocity)


def without_elements(problem: Problem) -> Problem:
    """The same arrays, with every node a free particle."""
    rest = np.zeros_like(problem.velocity)
    elements = solids.make_elements(rest, np.zeros((0, 4), int), np.zeros((0, 3)))
    return problem._replace(elements=elements, pressure=np.zeros(0))


def make_strain(problem: Problem) -> Strain:
    """What the elements keep between the calls of one solve."""
    return solids.make_strain(len(problem.elements.volume), len(problem.elements.nodes))


def stiffness_pattern(problem: Problem) -> scipy.sparse.spmatrix:
    """(n, n): the pairs of blocks that an element couples."""
    return stiffness.stiffness_pattern(problem.elements)


@inlined
def node_stiffness(problem: Problem, block: int) -> float:
    """kg: the size of h² ∇²E on a block's diagonal."""
    return stiffness.node_stiffness(problem.elements, problem.timestep, block)


@inlined
def begin_elements(problem: Problem, strain: Strain) -> None:
    """Take in the positions and pressures, once in a solve."""
    for e in range(lane(), len(problem.pressure), lanes()):
        strain.pressure[e] = problem.pressure[e]
    solids.begin_step(problem.elements, problem.position, strain)


@inlined
def add_impulse(problem: Problem, strain: Strain, out: Array) -> None:
    """out += h ∇E(x + h v), (n, 3), in N s. Also a barrier."""
    solids.add_impulse(problem.elements, problem.timestep, problem.velocity, strain, out)


@inlined
def add_impulse_change(problem: Problem, dv: Array, strain: Strain, out: Array) -> None:
    """out += h² ∇²E dv, at the velocities that `add_impulse` last saw."""
    solids.add_impulse_change(problem.elements, problem.timestep, dv, strain, out)


@inlined
def add_stiffness(problem: Problem, strain: Strain, out: BlockMatrix) -> None:
    """out += a positive definite neighbour of h² ∇²E, in kg."""
    stiffness.add_stiffness(problem.elements, problem.timestep, strain, out)
