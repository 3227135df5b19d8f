"""Whether a solved step can be taken, must be done again, or is beyond saving."""

import math

from contactsim.collision.contacts import ContactList
from contactsim.dynamics.contact_rows import curvature_work
from contactsim.dynamics.inertia import Midpoint
from contactsim.dynamics.rebounds import rebound_check
from contactsim.dynamics.slack import slack_check
from contactsim.dynamics.tables import Mechanism, Motion, State
from contactsim.numerics.compiler import Array, Kernel, inlined
from contactsim.numerics.lanes import lane, lanes, largest, total
from contactsim.numerics.small import dot, load
from contactsim.numerics.sparse import row_times
from contactsim.solvers.problem import Problem
from contactsim.solvers.residuals import size_of

_FASTEST = 1e12  # m/s or rad/s. From less, all that the step goes on to compute is finite
_MOST_ARC_WORK = 0.01  # of the kinetic energy


def finiteness_check(problem: Problem) -> bool:
    fastest = hardest = 0.0
    for i in range(lane(), len(problem.velocity), lanes()):
        fastest = max(fastest, size_of(load(problem.velocity, i)))
    for i in range(lane(), problem.used[0], lanes()):
        hardest = max(hardest, size_of(load(problem.impulse, i)))
    return largest(fastest if hardest < math.inf else math.inf) < _FASTEST


def step_review(
    mechanism: Mechanism,
    state: State,
    motion: Motion,
    shapes: Array,
    found: ContactList,
    midpoint: Midpoint,
    problem: Problem,
    lift: float,
    limits_work: bool,
) -> bool:
    """Returns whether the step can be taken. If not, the state is ready for a better attempt."""
    enough = slack_check(mechanism, state, motion, shapes, problem.velocity, lift)
    if limits_work:
        enough = rebound_check(state.contacts, found, midpoint.coasting, problem) and enough
        enough = _arc_check(found, state.velocity, problem, midpoint) and enough
    return enough


@inlined
def _arc_check(found: ContactList, before: Array, problem: Problem, midpoint: Midpoint) -> bool:
    """To carry a thing along an arc takes next to no work. Where it is wedged, it takes any."""
    work, energy = curvature_work(found, problem), 0.0
    if work <= 0.0:
        return True
    for i in range(lane(), len(before), lanes()):
        energy += 0.5 * dot(load(before, i), row_times(problem.mass, i, before))
    wedged = work > _MOST_ARC_WORK * total(energy)
    if lane() == 0:
        midpoint.straight[0] = wedged
    return not wedged


IS_FINITE = Kernel(finiteness_check)
REVIEW = Kernel(step_review)
