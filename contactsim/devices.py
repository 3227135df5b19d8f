"""Gives a problem the solver of a method, on a device."""

import math
from typing import get_args

from contactsim.cuda.gpu import require_gpu, solver_on
from contactsim.errors import SceneError, UnknownNameError
from contactsim.fem.elements import Elements
from contactsim.scene.solver import Device
from contactsim.scene.solver import Solver as Chosen
from contactsim.solvers.methods import METHODS
from contactsim.solvers.problem import Problem
from contactsim.solvers.solver import Solver
from contactsim.solvers.stopping import Settings


def check_device(device: str) -> None:
    if device not in get_args(Device):
        raise UnknownNameError("device", device, get_args(Device))
    if device == "cuda":
        require_gpu()


def check_method(name: str, device: str, elements: Elements, blocks: int) -> None:
    """Raise a `SceneError` for what a method cannot do."""
    method = METHODS[name]
    if len(elements.volume) > 0 and not method.soft_bodies:
        able = " or ".join(other for other in METHODS if METHODS[other].soft_bodies)
        raise SceneError(f"method {name!r} has no soft bodies; use {able}")
    if device != "cpu" and not method.lanes:
        raise SceneError(f"method {name!r} runs on the cpu only")
    if blocks > 2 * method.most_constraints:
        raise SceneError(
            f"method {name!r} is dense, and takes at most {method.most_constraints} bodies"
        )


def make_solver(chosen: Chosen, device: str, problem: Problem, settings: Settings) -> Solver:
    """With the chosen method's options, and its time budget."""
    settings = settings._replace(time_budget=chosen.time_budget or math.inf)
    return solver_on(device, METHODS[chosen.method], chosen.options, problem, settings)
