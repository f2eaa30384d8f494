"""Bit counts, wide products, and a log and an exp that vectorize where the C library's do not."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pairgwas.core.compiled.jit import inlined

_LOG_2 = 0.6931471805599453
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_TWO_TO_52_BITS = 0x4330000000000000
_ROUNDER = 6755399441055744.0  # 1.5 * 2^52: adding it leaves an integer in the low bits


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """The number of set bits in a uint64."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def trailing_zeros(typing_context: Any, word: Any) -> Any:
    """The place of the lowest set bit in a uint64 that is not 0."""
    is_never_zero = ir.IntType(1)(1)
    return types.int64(types.uint64), lambda _, builder, __, args: builder.cttz(
        args[0], is_never_zero
    )


@intrinsic
def equal_bytes(typing_context: Any, array: Any, start: Any, value: Any) -> Any:
    """A bit for each of 64 bytes of a C-contiguous array, set where the byte is `value`."""
    vector = ir.VectorType(ir.IntType(8), 64)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())
        first = builder.insert_element(vector(ir.Undefined), args[2], ir.IntType(32)(0))
        wanted = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))
        same = builder.icmp_unsigned("==", builder.load(address, align=1, typ=vector), wanted)
        return builder.bitcast(same, ir.IntType(64))

    return types.uint64(array, types.intp, types.uint8), generate


@inlined
def high_product(left: np.uint64, right: np.uint64) -> np.uint64:
    """The upper 64 bits of the product, from its halves, which vector lanes can multiply.

    The compiler would know the usual way to find the carry, and multiply lane by lane.
    """
    half, mask = np.uint64(32), np.uint64(0xFFFFFFFF)
    a, b, c, d = left >> half, left & mask, right >> half, right & mask
    middle = (a * d & mask) + (b * c & mask)
    carry = (middle >> half) + np.uint64(left * right >> half < middle & mask)
    return a * c + (a * d >> half) + (b * c >> half) + carry


@inlined
def fast_log(x: float) -> float:
    """log(x) for a positive, normal x, to an absolute error of 1e-12."""
    shifted = np.float64(x).view(np.int64) + (0x3FF0000000000000 - _SQRT_HALF_BITS)
    exponent = np.int64(shifted >> 52 & 0x7FF | _TWO_TO_52_BITS).view(np.float64) - (2.0**52 + 1023)
    mantissa = np.int64((shifted & 0xFFFFFFFFFFFFF) + _SQRT_HALF_BITS).view(np.float64)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    z2 = z * z
    series = (2 + 2 / 3 * z) + z2 * ((2 / 5 + 2 / 7 * z) + z2 * (2 / 9 + 2 / 11 * z + 2 / 13 * z2))
    return exponent * _LOG_2 + s * series


@inlined
def fast_exp(x: float) -> float:
    """exp(x) to a relative error of 1e-12, with x held within [-700, 700]."""
    x = x if x > -700.0 else -700.0
    x = x if x < 700.0 else 700.0
    power = np.floor(x * (1 / _LOG_2) + 0.5)
    r = x - power * _LOG_2
    r2 = r * r
    r4 = r2 * r2
    low = (1 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800)
    scale = np.int64((np.float64(power + _ROUNDER).view(np.int64) + 1023) << 52).view(np.float64)
    return (low + r4 * (middle + r4 * high)) * scale
