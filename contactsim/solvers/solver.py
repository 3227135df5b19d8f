"""What a simulation needs of a solver."""

from typing import Protocol

from contactsim.numerics.memory import Memory
from contactsim.solvers.problem import Report


class Solver(Protocol):
    """Bound to one problem, whose arrays are filled anew before each solve."""

    def solve(self) -> Report:
        """Overwrite the problem's velocities and impulses with the answer."""

    def remember(self) -> Memory:
        """A copy of what the solver carries from one solve to the next."""

    def recall(self, memory: Memory) -> None:
        """Go back to what `remember` returned."""
