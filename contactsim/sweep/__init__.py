"""A user's function, run over a grid of scene parameters."""

from contactsim.sweep.run import sweep
from contactsim.sweep.table import Results, Row

__all__ = ["Results", "Row", "sweep"]
