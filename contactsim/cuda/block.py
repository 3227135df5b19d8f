"""The lanes of `contactsim.numerics.lanes` as the threads of one block, and the kernel they run."""

from collections.abc import Callable
from typing import Any

from numba import cuda, float64

from contactsim.numerics import clock
from contactsim.numerics import lanes as one_lane
from contactsim.numerics.compiler import PORTABLE, compiled

LANES = 256  # a power of two; at this size a block launches however many registers a thread uses


def lane() -> int:
    return cuda.threadIdx.x


def lanes() -> int:
    return cuda.blockDim.x


def barrier() -> None:
    cuda.syncthreads()


def total(value: float) -> float:
    return _reduce(value, False)


def largest(value: float) -> float:
    return _reduce(value, True)


def now() -> float:
    """No clock, so no time budget: the lanes would not agree on when it had run out."""
    return 0.0


@compiled
def _reduce(value: float, maximum: bool) -> float:
    """Combine the lanes' values pairwise, in a fixed order, through shared memory."""
    shared = cuda.shared.array(0, float64)  # sized at the launch, to a number for each lane
    own, half = cuda.threadIdx.x, cuda.blockDim.x // 2
    shared[own] = value
    cuda.syncthreads()
    while half > 0:
        if own < half:
            a, b = shared[own], shared[own + half]
            shared[own] = max(a, b) if maximum else a + b
        cuda.syncthreads()
        half //= 2
    result = shared[0]
    cuda.syncthreads()  # nobody starts the next reduction before all have read this one
    return result


BODIES: dict[Callable[..., Any], Callable[..., Any]] = {
    getattr(one_lane, body.__name__): body for body in (lane, lanes, barrier, total, largest)
} | {clock.now: now}


def launched(solver: Callable[..., None]) -> Callable[..., None]:
    """What is launched to run a method's kernel."""

    def solver_block(arguments: tuple[Any, ...]) -> None:
        solver(*arguments)

    return solver_block


def make_portable() -> None:
    """Tell the CUDA compiler about every function of compiled code that is new to it."""
    from numba.cuda.extending import overload

    while PORTABLE:
        name, choose = PORTABLE.pop()
        overload(name, strict=False)(_always(BODIES[name]) if name in BODIES else choose)


def _always(body: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *_: body
