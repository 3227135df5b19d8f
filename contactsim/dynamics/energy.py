"""Keeps a robot from gaining energy where its joints turn too far in a step to be followed.

A step takes the mass matrix and gravity at its start. Its error in energy is of the third order
in the turn, and so can grow without bound. Where a joint turns by more than `_NOTICEABLE`, the
robot is slowed by whatever it has gained over the work that was done on it. The energy is

    E = v M v / 2 + weight x height - h/2 v · bias

whose last term moves the positions to the velocities, half a step back. Past `UNRESOLVED`, that
term is no longer small, and is left out.
"""

import math

from contactsim.dynamics.tables import Mechanism, RobotTerms, State
from contactsim.dynamics.terms import UNRESOLVED, of_dof, robot_mass, turn_of, weight_on
from contactsim.numerics.compiler import Array, Kernel, Record, compiled, inlined
from contactsim.numerics.lanes import lane, largest
from contactsim.numerics.small import Vec3, combine, dot, load, mat, vec

_NOTICEABLE = 0.05  # rad in a step


@inlined
def find_allowance(
    tree: Record,
    mechanism: Mechanism,
    links: Array,
    terms: RobotTerms,
    state: State,
    solved: Array,
    correction: Array,
) -> tuple[float, float]:
    """J: the most that a robot may have after the step; and its turn. `terms` are of the start."""
    turn = turn_of(tree, mechanism.timestep, terms)
    early = late = lifting = 0.0
    for dof in range(tree.first_dof, tree.first_dof + tree.dofs):
        early += state.reaction[dof] * terms.velocity[dof]
        late += state.reaction[dof] * of_dof(solved, mechanism, dof)
        lifting += weight_on(dof, tree, terms) * of_dof(correction, mechanism, dof)
    work = 0.5 * (early + late)
    if turn > UNRESOLVED:  # then what a contact seems to have done at the old velocity is false
        work = min(work, late)
    energy = _energy(tree, mechanism, links, terms, turn)[0]
    return energy + work + mechanism.timestep * max(lifting, 0.0), turn


def restraint(
    mechanism: Mechanism, links: Array, terms: RobotTerms, allowances: Array, state: State
) -> bool:
    """Due after a step, with its new `terms`. Returns whether it slowed any robot."""
    slowed = 0.0
    for t in range(len(mechanism.trees) if lane() == 0 else 0):
        tree, allowed = mechanism.trees[t], allowances[t, 0]
        turn = turn_of(tree, mechanism.timestep, terms)
        if max(turn, allowances[t, 1]) > _NOTICEABLE:
            energy, kinetic = _energy(tree, mechanism, links, terms, turn)
            if energy > allowed and kinetic > 0.0:
                slowed, kept = 1.0, max(1.0 - (energy - allowed) / kinetic, 0.0)
                for slot in mechanism.slot[tree.first_dof : tree.first_dof + tree.dofs]:
                    state.velocity[slot // 3, slot % 3] *= math.sqrt(kept)
    return largest(slowed) > 0.0


RESTRAIN = Kernel(restraint)


@compiled
def _energy(
    tree: Record, mechanism: Mechanism, links: Array, terms: RobotTerms, turn: float
) -> tuple[float, float]:
    """E, and its kinetic part."""
    first, end, v = tree.first_dof, tree.first_dof + tree.dofs, terms.velocity
    kinetic = potential = power = 0.0
    for i in range(first, end):
        power += v[i] * terms.bias[i]
        for j in range(first, end):
            kinetic += 0.5 * v[i] * robot_mass(terms, i, j) * v[j]
    for j in range(1, len(links)):
        if first <= links[j].first_dof < end:
            place = terms.placements[j]
            moment = load(place, 3) * links[j].mass + combine(mat(place), vec(links[j].moment))
            potential -= dot(Vec3(*mechanism.gravity), moment)
    staggering = 0.5 * mechanism.timestep * power if turn <= UNRESOLVED else 0.0
    return kinetic + potential - staggering, kinetic
