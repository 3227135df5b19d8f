"""A world as a GPU takes it. Making one needs no GPU."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple

import numba

from contactsim.cuda.team import stage_type
from contactsim.solvers.newton.cpu import NEWTON
from contactsim.solvers.problem import Problem
from contactsim.solvers.stopping import Settings
from contactsim.worlds.member import Blueprint, Member
from contactsim.worlds.stepping import Routine

_FEATURES_A_BENCH, _FEATURES_IF_MANY = 8, 64  # of the soft surfaces; a bench takes 40 kB


class _LaneCall(NamedTuple):
    function: Any
    arguments: tuple[Any, ...]
    kind: Any

    def __deepcopy__(self, memo: dict[int, Any]) -> "_LaneCall":
        return self._replace(arguments=copy.deepcopy(self.arguments, memo))


class _LaneSolver:
    """It is never compiled for the CPU, and never out of room."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        arguments: Any = (*NEWTON.lane_arguments(problem, NEWTON.options()), settings)
        self.call = _LaneCall(NEWTON.kernel.function, arguments, numba.typeof(arguments))
        self.work = arguments[1]


def make_member(blueprint: Blueprint, count: int) -> Member:
    """One of so many worlds, with room for the first step's contacts."""
    plain = Member(blueprint, _LaneSolver, 1)
    plain.find_room()
    features = len(blueprint.geometry.surfaces.features)
    benches = max(features // (_FEATURES_A_BENCH if count == 1 else _FEATURES_IF_MANY), 1)
    return Member(blueprint._replace(start=plain.stages.world.state), _LaneSolver, benches)


def arguments_at(addresses: Iterable[int], member: Member) -> tuple[Any, ...]:
    """Those of `world_steps`, given where its stages' own are packed."""
    stages = (
        stage_type(call.function, call.kind)(0, address)
        for call, address in zip(member.calls, addresses, strict=True)
    )
    return Routine._make(stages), member.signs, member.progress
