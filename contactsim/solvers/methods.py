"""The methods, by name. Each is one line."""

# ruff: noqa: F401, I001
from contactsim.errors import Named
from contactsim.support.registry import registered
from contactsim.solvers.method import Method

from contactsim.solvers.newton.cpu import NEWTON
from contactsim.solvers.macklin.method import MACKLIN
from contactsim.solvers.todorov.method import TODOROV
from contactsim.solvers.lcp.method import LCP
from contactsim.solvers.ccp import CCP
from contactsim.solvers.penalty import PENALTY

METHODS = Named[Method]("method", registered(globals(), Method))
