"""Prints the table of trials in docs/methods.md: `python -m benchmarks.methods`."""

from benchmarks.papers.report import header, row
from contactsim import SceneError
from contactsim.solvers.methods import METHODS
from reference.method_trials import TRIALS


def error(trial: str, method: str) -> str:
    try:
        value = TRIALS[trial](method)
    except SceneError:
        return "refused"
    return f"{value:.2g}" if value > 1e-10 else "0"


if __name__ == "__main__":
    header("Error", *METHODS)
    for name, trial in TRIALS.items():
        row(trial.__doc__.rstrip("."), *(error(name, method) for method in METHODS))
