"""What several kernels read from a robot's terms."""

from contactsim.dynamics.tables import Mechanism, RobotTerms
from contactsim.numerics.compiler import Array, Record, compiled, inlined
from contactsim.numerics.small import norm, vec

UNRESOLVED = 0.3  # rad in a step, past which corrections of the second order do more harm than good


@compiled
def turn_of(tree: Record, h: float, terms: RobotTerms) -> float:
    """rad: the most that any of a robot's joints turns in a step.

    The share by which M changes along v counts too, h v · c / (v M v / 2): a slide can do that.
    """
    v, fastest, kinetic, power = terms.velocity, 0.0, 0.0, 0.0
    for i in range(tree.first_dof, tree.first_dof + tree.dofs):
        if norm(vec(terms.axes[i, 3:])) > 0.0:
            fastest = max(fastest, abs(v[i]))
        for j in range(tree.first_dof, tree.first_dof + tree.dofs):
            kinetic += v[i] * robot_mass(terms, i, j) * v[j]
            power += v[i] * terms.bias_slope[i, j] * v[j]
    return h * max(fastest, abs(power) / kinetic if kinetic > 0.0 else 0.0)


@inlined
def weight_on(dof: int, tree: Record, terms: RobotTerms) -> float:
    """Gravity's part of the bias. The rest is quadratic in v, and so is half its slope times v."""
    weight = terms.bias[dof]
    for other in range(tree.first_dof, tree.first_dof + tree.dofs):
        weight -= 0.5 * terms.bias_slope[dof, other] * terms.velocity[other]
    return weight


@inlined
def robot_mass(terms: RobotTerms, i: int, j: int) -> float:
    return terms.mass[max(i, j), min(i, j)]


@inlined
def of_dof(blocks: Array, mechanism: Mechanism, dof: int) -> float:
    return blocks[mechanism.slot[dof] // 3, mechanism.slot[dof] % 3]
