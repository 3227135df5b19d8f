"""The lanes of `contactsim.numerics.lanes` as a team of threads, and the kernel that teams run.

A team is a row of the grid: one block, or, in a grid of one row, blocks that fill the device.
Shared memory has a number for each thread, and then the address of the grid's own scratch.
"""

import functools
from collections.abc import Callable
from typing import Any

from numba import cuda, float64, int64, void
from numba.cuda.extending import intrinsic, overload

from contactsim.numerics import calls, clock
from contactsim.numerics import lanes as one_lane
from contactsim.numerics.cache import fingerprint
from contactsim.numerics.compiler import PORTABLE, compiled
from contactsim.numerics.packing import unpacking

unpack = intrinsic(unpacking)
SIGNATURE = int64, int64  # of what is `launched`
_NUMBERS, _ADDRESSES = float64[::1], int64[::1]


@intrinsic
def _never_inline(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return void(), generate


def lane() -> int:
    """This thread's index in its team."""
    return cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x


def lanes() -> int:
    """How many threads the team has."""
    return cuda.gridDim.x * cuda.blockDim.x


def barrier() -> None:
    """Wait for the whole team."""
    if cuda.gridDim.x > 1:
        _wait_for_grid()
    else:
        cuda.syncthreads()


def total(value: float) -> float:
    """The sum over the team."""
    return _reduce(value, False)


def largest(value: float) -> float:
    """The maximum over the team."""
    return _reduce(value, True)


def now() -> float:
    """No clock, so no time budget: the lanes would not agree on when it had run out."""
    return 0.0


BODIES: dict[Callable[..., Any], Callable[..., Any]] = {
    getattr(one_lane, body.__name__): body for body in (lane, lanes, barrier, total, largest)
} | {clock.now: now}


@compiled
def _wait_for_grid() -> None:
    one_lane.keep_apart()
    cuda.cg.this_grid().sync()


@compiled
def _reduce(value: float, maximum: bool) -> float:
    """In each block, and then over the blocks, of which there are no more than one has threads."""
    one_lane.keep_apart()
    result, own, blocks = _reduce_block(value, maximum), cuda.threadIdx.x, cuda.gridDim.x
    if blocks == 1:
        return result
    parts = unpack(_NUMBERS, int(cuda.shared.array(0, float64)[cuda.blockDim.x]))
    if own == 0:
        parts[cuda.blockIdx.x] = result
    one_lane.barrier()
    part = parts[own] if own < blocks else parts[0] if maximum else 0.0
    one_lane.barrier()  # nobody starts the next reduction before all have read this one
    return _reduce_block(part, maximum)


@compiled
def _reduce_block(value: float, maximum: bool) -> float:
    """Combine the threads' values pairwise, in a fixed order. Their number is a power of two."""
    shared = cuda.shared.array(0, float64)  # sized at the launch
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
    cuda.syncthreads()
    return result


@functools.cache
def stage_type(function: Callable[..., Any], kind: Any) -> Any:
    """The kind of `Stage` that runs a function, on packed arguments of the Numba type `kind`."""

    def body(stage: calls.Stage) -> bool:
        one_lane.keep_apart()
        one_lane.barrier()  # the first lane may start while others still read the last stage's work
        result = bool(function(*unpack(kind, stage.arguments)))
        one_lane.barrier()
        return result

    name = f"{function.__name__}_{fingerprint(function, kind)}"  # which the cache's key takes in
    return type(name, (calls.Stage,), {"body": body})


def launched(function: Callable[..., Any], kind: Any) -> Callable[..., None]:
    """What is launched to run a function on many packed arguments. Teams take them in turn."""

    def teamwork(listing: int, scratch: int) -> None:
        if cuda.threadIdx.x == 0:
            cuda.shared.array(0, float64)[cuda.blockDim.x] = scratch
        cuda.syncthreads()
        addresses = unpack(_ADDRESSES, listing)
        for k in range(cuda.blockIdx.y, len(addresses), cuda.gridDim.y):
            function(*unpack(kind, addresses[k]))
            one_lane.barrier()

    return teamwork


def make_portable() -> None:
    """Tell the CUDA compiler about every function of compiled code that is new to it."""
    own = {name: _always(body) for name, body in BODIES.items()}
    own[calls.run] = lambda stage: stage.instance_class.body
    own[one_lane.keep_apart] = lambda: lambda: _never_inline()
    while PORTABLE:
        name, choose = PORTABLE.pop()
        inline = "always" if name is one_lane.keep_apart else "never"  # so that it marks its caller
        overload(name, strict=False, inline=inline)(own.get(name, choose))


def _always(body: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *_: body
