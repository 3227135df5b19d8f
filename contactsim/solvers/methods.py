"""The methods, by name."""

from contactsim.errors import Named
from contactsim.solvers.ccp import CCP
from contactsim.solvers.lcp.method import LCP
from contactsim.solvers.macklin.method import MACKLIN
from contactsim.solvers.newton.cpu import NEWTON
from contactsim.solvers.penalty import PENALTY
from contactsim.solvers.todorov.method import TODOROV

METHODS = Named(
    "method",
    {
        "newton": NEWTON,
        "macklin": MACKLIN,
        "todorov": TODOROV,
        "lcp": LCP,
        "ccp": CCP,
        "penalty": PENALTY,
    },
)
