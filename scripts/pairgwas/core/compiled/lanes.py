"""A short vector of floats as a numba type, for loops that the compiler cannot vectorize itself."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

_ELEMENTS = {types.float64: ir.DoubleType(), types.float32: ir.FloatType()}


class _Lanes(types.Type):
    def __init__(self, width: int, number: types.Float) -> None:
        self.number, self.vector = number, ir.VectorType(_ELEMENTS[number], width)
        super().__init__(name=f"Lanes({width} {number})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def lane_access(width: int, stride: int, kind: str = "float64") -> tuple[Callable, ...]:
    """load(array, i), store(array, i, lanes) and splat(number), for vectors of `width` floats.

    Vector i starts at element i * stride of a C-contiguous array of this `kind`, whatever its
    shape. Bounds are not checked.
    """
    lanes = _Lanes(width, getattr(types, kind))
    vector, align = lanes.vector, lanes.number.bitwidth // 8

    def fits(array: Any) -> bool:
        return array.dtype == lanes.number and array.layout == "C"

    def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        start = builder.gep(data, [builder.mul(args[1], args[1].type(stride))])
        return builder.bitcast(start, vector.as_pointer())

    @intrinsic
    def load(typing_context: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(address(context, builder, signature, args), align=align, typ=vector)

        return (lanes(array, types.intp), generate) if fits(array) else None

    @intrinsic
    def store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            builder.store(args[2], address(context, builder, signature, args), align=align)
            return context.get_dummy_value()

        return (types.void(array, types.intp, lanes), generate) if fits(array) else None

    @intrinsic
    def splat(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = builder.insert_element(vector(ir.Undefined), args[0], ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None))

        return lanes(lanes.number), generate

    return load, store, splat


@intrinsic
def if_less(typing_context: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if left < right, and else `otherwise`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return left(left, left, left, left), generate


@intrinsic
def fused(typing_context: Any, left: Any, right: Any, added: Any) -> Any:
    """left * right + added, in one step where the processor has one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(args[0], args[1], flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    return left(left, left, left), generate


@intrinsic
def lane(typing_context: Any, lanes: Any, place: Any) -> Any:
    return lanes.number(lanes, types.intp), lambda _, builder, __, args: builder.extract_element(
        *args
    )


def _order(places: Iterable[int]) -> ir.Constant:
    numbers = list(places)
    return ir.VectorType(ir.IntType(32), len(numbers))(numbers)


def lane_shuffle(*places: int) -> Callable:
    """A function of two vectors that gives their lanes at `places`, counting on into the second."""

    @intrinsic
    def shuffle(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.shuffle_vector(*args, _order(places))

        return _Lanes(len(places), left.number)(left, left), generate

    return shuffle


def _folded(builder: Any, lanes: Any, combine: Callable) -> Any:
    """Each lane is combined with all the others, by halves. There must be a power of two."""
    width = lanes.type.count
    for bit in reversed(range(width.bit_length() - 1)):
        partners = _order(place ^ 1 << bit for place in range(width))
        lanes = combine(lanes, builder.shuffle_vector(lanes, lanes, partners))
    return lanes


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def larger(typing_context: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda _, builder, __, args: _larger(builder, *args)


@intrinsic
def lane_total(typing_context: Any, lanes: Any) -> Any:
    """The sum, in every lane."""
    return lanes(lanes), lambda _, builder, __, args: _folded(builder, args[0], builder.fadd)


@intrinsic
def lane_largest(typing_context: Any, lanes: Any) -> Any:
    """The maximum, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _folded(builder, args[0], partial(_larger, builder))

    return lanes(lanes), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start fetching an element of a C-contiguous array into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(8).as_pointer())
        options = [ir.IntType(32)(number) for number in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [], kind), [address, *options]
        )
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


@intrinsic
def lane_sum(typing_context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = lanes.vector.count
        places = _order(min(place, width) for place in range(1 << (width - 1).bit_length()))
        padded = builder.shuffle_vector(args[0], lanes.vector(None), places)
        return builder.extract_element(_folded(builder, padded, builder.fadd), ir.IntType(32)(0))

    return lanes.number(lanes), generate


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return left(left, left), generate

    def call(left: Any, right: Any) -> Any:
        return apply(left, right)

    @overload(operation, jit_options={"forceinline": True})
    def on_lanes(left: Any, right: Any) -> Any:
        return call if isinstance(left, _Lanes) and left == right else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
