"""One world's steps, with no Python between them. They are those of `Engine.step`."""

import math
from typing import NamedTuple

import numpy as np

from contactsim.collision.contacts import ContactList
from contactsim.numerics.calls import Stage, run
from contactsim.numerics.compiler import Array, Kernel, inlined
from contactsim.numerics.lanes import barrier, lane
from contactsim.solvers.newton.workspace import OUT_OF_ROOM
from contactsim.solvers.stopping import ITERATIONS, RESIDUAL
from contactsim.stages import MOST_ATTEMPTS, MOST_CLOSINGS

PROGRESS = np.dtype(
    [
        ("steps", int),  # made so far
        ("until", int),  # how many are wanted
        ("located", bool),  # whether the placements are those of the state
        ("iterations", int),  # of the last solve
        ("residual", float),  # m/s, likewise
        ("unconverged", int),  # steps so far
    ],
    align=True,
)


class Routine(NamedTuple):
    find_terms: Stage
    locate: Stage
    detect: Stage
    assemble: Stage
    solve: Stage
    is_finite: Stage
    review: Stage
    assemble_projection: Stage
    project: Stage
    integrate: Stage
    restrain: Stage
    assemble_closing: Stage
    displace: Stage
    sum_contacts: Stage


class Signs(NamedTuple):
    """What tells how the stages went."""

    found: ContactList
    notes: Array  # the solver's
    projector_notes: Array
    tolerance: float  # m/s
    has_loops: bool


def world_steps(routine: Routine, signs: Signs, progress: Array) -> None:
    """Go on until the wanted step, or to one that needs more room or has no finite solution."""
    record = progress[0]
    wanted, located = record.until - record.steps, record.located
    barrier()
    if not located:
        _locate(routine)
    for _ in range(wanted):
        solved = _solve(routine, signs)
        if solved:
            _move(routine, signs)
        if lane() == 0:
            record.iterations, record.residual = signs.notes[ITERATIONS], signs.notes[RESIDUAL]
            record.steps += solved
            record.unconverged += solved and record.residual >= signs.tolerance
        if not solved:
            break
    if lane() == 0:
        record.located = True
    run(routine.sum_contacts)


STEP_WORLD = Kernel(world_steps)


@inlined
def _locate(routine: Routine) -> None:
    run(routine.find_terms)
    run(routine.locate)


@inlined
def _solve(routine: Routine, signs: Signs) -> bool:
    """Returns whether the step can be taken. Until it is, the state is as it was."""
    if signs.projector_notes[OUT_OF_ROOM] > 0.0:
        return False
    for attempt in range(1, MOST_ATTEMPTS + 1):
        run(routine.detect)
        if signs.found.used[0] > len(signs.found.items):
            return False
        run(routine.assemble)
        if run(routine.solve) or not signs.notes[RESIDUAL] < math.inf:
            return False
        if not run(routine.is_finite):
            if lane() == 0:
                signs.notes[RESIDUAL] = math.inf
            return False
        if run(routine.review):
            break
        if attempt == MOST_ATTEMPTS and lane() == 0:  # it is taken, and counts as unconverged
            signs.notes[RESIDUAL] = max(signs.notes[RESIDUAL], signs.tolerance)
    return not (run(routine.assemble_projection) and run(routine.project))


@inlined
def _move(routine: Routine, signs: Signs) -> None:
    run(routine.integrate)
    _locate(routine)
    if run(routine.restrain):
        _locate(routine)
    for _ in range(MOST_CLOSINGS if signs.has_loops else 0):
        if not run(routine.assemble_closing) or run(routine.project):
            break
        run(routine.displace)
        _locate(routine)
