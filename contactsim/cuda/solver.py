"""Runs whole solves in one launch."""

from collections.abc import Sequence

import cupy
import numpy as np

from contactsim.cuda.launch import Launcher
from contactsim.cuda.memory import Mirror
from contactsim.numerics.packing import arrays_of, pack
from contactsim.solvers.method import Method, Options
from contactsim.solvers.problem import Problem, Report
from contactsim.solvers.stopping import Settings, read_report


class CudaSolves:
    """Problems of one kind, each solved in place by a team of its own."""

    def __init__(
        self, problems: Sequence[Problem], settings: Settings, method: Method, options: Options
    ) -> None:
        self._settings, self._problems = settings, tuple(problems)
        solvers = [method.lane_solver(one, settings, options) for one in problems]
        calls = tuple(solver.call.arguments for solver in solvers)
        self.notes = [solver.work.notes for solver in solvers]
        changing = tuple(one._replace(elements=()) for one in problems)  # type: ignore[arg-type]
        self._changing = Mirror([*arrays_of(changing), *self.notes])
        self._rest = Mirror(arrays_of(calls), beside=self._changing)
        rows = np.array([pack(call, self._rest.address_of) for call in calls])
        self._packed = Mirror([rows])
        self._addresses = self._packed.address_of(rows) + rows[0].nbytes * np.arange(len(rows))
        size = max(len(one.velocity) for one in problems)
        self._launcher = Launcher(method.kernel.function, calls[0], size, len(calls))

    def upload(self) -> None:
        """Copy the problems to the device."""
        self._changing.upload()

    def launch(self) -> None:
        """Start the solves, and return at once."""
        self._launcher.launch(self._addresses)

    def wait(self) -> None:
        """Until the launch has ended."""
        cupy.cuda.get_current_stream().synchronize()

    def download(self) -> list[Report]:
        """Copy the answers into the problems, and say how each went."""
        answers = tuple((one.velocity, one.impulse) for one in self._problems)
        self._changing.download([*arrays_of(answers), *self.notes])
        return [read_report(notes, self._settings) for notes in self.notes]

    def solve(self) -> Report:
        """Solve the problems as they now stand. The report is the first one's."""
        self.upload()
        self.launch()
        return self.download()[0]
