"""Four numbers in one vector register, for the CPU alone.

The compiler does not find this use of vector instructions in a 3 x 3 product by itself. A row of
three is loaded with whatever number follows it, which is carried along and never used. Each
function is followed by the instructions that compiled code has in its place.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from contactsim.numerics.compiler import Array, inlined
from contactsim.numerics.small import Vec3

Quad = Array
Rows = tuple[Quad, Quad, Quad]
_DOUBLES, _INDEX = ir.VectorType(ir.DoubleType(), 4), ir.IntType(32)


class _QuadType(types.Type):
    pass


@register_model(_QuadType)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


_QUAD = _QuadType("Quad")


def _instructions(function: Callable[..., Any], result: Any, *kinds: Any) -> Any:
    type_callable(function)(lambda _: functools.wraps(function)(lambda *_: result))
    return lower_builtin(function, *kinds)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    four = ir.VectorType(context.get_data_type(signature.args[0].dtype), 4)
    return builder.bitcast(builder.gep(data, [arguments[1]]), four.as_pointer())


def load_quad(array: Array, place: int) -> Quad:
    """From a place in a contiguous array of single or double precision, counted flat."""
    return array.flat[place : place + 4].astype(float)


@_instructions(load_quad, _QUAD, types.Array, types.int64)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    loaded = builder.load(_address(context, builder, signature, arguments), align=4)
    return loaded if loaded.type == _DOUBLES else builder.fpext(loaded, _DOUBLES)


def store_quad(array: Array, place: int, quad: Quad) -> None:
    """Likewise, in double precision."""
    array.flat[place : place + 4] = quad


@_instructions(store_quad, types.none, types.Array, types.int64, _QUAD)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
    return context.get_dummy_value()


def filled(number: float) -> Quad:
    """Four of the same number."""
    return np.full(4, number)


@_instructions(filled, _QUAD, types.float64)
def _fill(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    quad = _DOUBLES(None)
    for k in range(4):
        quad = builder.insert_element(quad, arguments[0], _INDEX(k))
    return quad


def less_product(start: Quad, a: Quad, b: Quad) -> Quad:
    """start - a b, number by number."""
    return start - a * b


@_instructions(less_product, _QUAD, _QUAD, _QUAD, _QUAD)
def _fuse(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    product = builder.fmul(*arguments[1:], flags=["contract"])
    return builder.fsub(arguments[0], product, flags=["contract"])


def number_of(quad: Quad, k: int) -> float:
    """The k-th of its four."""
    return quad[k]


@_instructions(number_of, types.float64, _QUAD, types.int64)
def _extract(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_element(*arguments)


@inlined
def first_three(quad: Quad) -> Vec3:
    """Without its padding."""
    return Vec3(number_of(quad, 0), number_of(quad, 1), number_of(quad, 2))


@inlined
def sum_of_three(quad: Quad) -> float:
    """Of its numbers, without the padding."""
    x, y, z = first_three(quad)
    return x + y + z


@inlined
def load_block(value: Array, entry: int) -> Rows:
    """The rows of one block of an (n, 3, 3) array, which must not be its last."""
    return (
        load_quad(value, 9 * entry),
        load_quad(value, 9 * entry + 3),
        load_quad(value, 9 * entry + 6),
    )


@inlined
def less_rows(start: Quad, weights: Vec3, rows: Rows) -> Quad:
    """start - Σ weight x row."""
    start = less_product(start, rows[0], filled(weights.x))
    start = less_product(start, rows[1], filled(weights.y))
    return less_product(start, rows[2], filled(weights.z))
