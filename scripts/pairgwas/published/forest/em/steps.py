"""The steps of EM, for four restarts at once. The rows are those of products.py.

Each cell, of a row and a class, is a vector with a lane per restart. Arrays hold several blocks of
such vectors, and `at` is where this block's begin.
"""

from typing import Any

import numpy as np

from pairgwas.core.compiled.fast_math import fast_log
from pairgwas.core.compiled.jit import inlined
from pairgwas.core.compiled.lanes import fused, lane_access
from pairgwas.published.forest.em.products import Products

LANES = 4
load, store, splat = lane_access(LANES, stride=LANES)

# These keep products away from denormal numbers, which are slow, and from zero.
_LEAST_COUNT, _LEAST_SCALED = 1e-10, 1e-90
# Where a block's cells begin, its prior's, and its factors of this step and of the last.
Places = tuple[int, int, int, int]


@inlined
def _normalize(sums: np.ndarray, theta: np.ndarray, first: int, n: int, step: int) -> None:
    total = load(sums, first)
    for i in range(1, n):
        total = total + load(sums, first + i * step)
    scale = splat(1.0) / total
    for i in range(n):
        store(theta, first + i * step, load(sums, first + i * step) * scale)
        store(sums, first + i * step, splat(_LEAST_COUNT))


@inlined
def _maximize(first_rows: np.ndarray, k: int, sums: np.ndarray, theta: np.ndarray, at: int) -> None:
    """Turn expected counts into probabilities, and clear the counts."""
    stop = 0
    for child in range(1, len(first_rows)):
        first, stop = stop, first_rows[np.uint64(child)]
        for c in range(k):
            if stop - first == 3:  # a known size unrolls the loops
                _normalize(sums, theta, at + first * k + c, 3, k)
            else:
                _normalize(sums, theta, at + first * k + c, stop - first, k)
    _normalize(sums, theta, at + stop * k, k, 1)


@inlined
def _add(sums: np.ndarray, at: int, share: Any) -> None:
    store(sums, at, load(sums, at) + share)


@inlined
def _note_factor(factors: np.ndarray, places: Places, number: int, total: Any) -> tuple[Any, Any]:
    """Keep a factor of the likelihood. Returns its inverse, and a lower bound on its log's rise.

    Near convergence the bound is tight, so the logs themselves are seldom needed.
    """
    new, old, inverse = places[2] + 2 * number, places[3] + 2 * number, splat(1.0) / total
    x, fall = fused(total, load(factors, old + 1), splat(-1.0)), load(factors, old) * inverse
    store(factors, new, total)
    store(factors, new + 1, inverse)
    rest = fused(x, fused(fall, splat(-0.25), splat(-0.25)), splat(1 / 3))
    return inverse, fused(x * x, fused(x, rest, splat(-0.5)), x)


@inlined
def _operands(products: Products, number: int, k: int, at: int) -> tuple[int, int]:
    pair = np.uint64(number)
    return at + products.operands[pair, 0] * k, at + products.operands[pair, 1] * k


@inlined
def _multiply(
    products: Products, k: int, theta: np.ndarray, factors: np.ndarray, places: Places
) -> Any:
    """Fill the further rows, and return a lower bound on the gain in their factors."""
    gain = splat(0.0)
    for number in range(len(products.operands) - products.n_patterns):
        left, right = _operands(products, number, k, places[0])
        made, total = places[1] + (2 + number) * k, splat(0.0)
        for c in range(k):
            product = load(theta, left + c) * load(theta, right + c)
            store(theta, made + c, product)
            total = total + product
        if number >= products.n_unscaled:
            factor = number - products.n_unscaled
            inverse, rise = _note_factor(factors, places, factor, total)
            gain = fused(splat(products.people[np.uint64(factor)]), rise, gain)
            for c in range(k):
                store(theta, made + c, fused(load(theta, made + c), inverse, splat(_LEAST_SCALED)))
    return gain


@inlined
def _expect(
    products: Products,
    k: int,
    theta: np.ndarray,
    sums: np.ndarray,
    factors: np.ndarray,
    places: Places,
) -> Any:
    """Share each pattern's people among the classes, and return a lower bound on their gain."""
    gain, prior = splat(0.0), places[1]
    for factor in range(len(products.people) - products.n_patterns, len(products.people)):
        left, right = _operands(products, products.n_unscaled + factor, k, places[0])
        people, total = splat(products.people[np.uint64(factor)]), splat(0.0)
        for c in range(k):
            total = fused(
                load(theta, prior + c) * load(theta, left + c), load(theta, right + c), total
            )
        inverse, rise = _note_factor(factors, places, factor, total)
        gain, scale = fused(people, rise, gain), inverse * people
        for c in range(k):
            share = load(theta, prior + c) * load(theta, left + c) * load(theta, right + c) * scale
            _add(sums, prior + c, share)
            _add(sums, left + c, share)
            _add(sums, right + c, share)
    return gain


@inlined
def _expect_three(
    products: Products,
    width: int,
    theta: np.ndarray,
    sums: np.ndarray,
    factors: np.ndarray,
    places: Places,
) -> Any:
    """As `_expect`, in registers and for any `width` of operands. Most have three classes."""
    gain, prior = splat(0.0), places[1]
    prior_0, prior_1, prior_2 = load(theta, prior), load(theta, prior + 1), load(theta, prior + 2)
    of_0, of_1, of_2 = load(sums, prior), load(sums, prior + 1), load(sums, prior + 2)
    for factor in range(len(products.people) - products.n_patterns, len(products.people)):
        rows = products.operands[np.uint64(products.n_unscaled + factor)]
        a, b, c = prior_0, prior_1, prior_2
        for child in range(np.uint64(width)):
            cell = places[0] + 3 * rows[child]
            a, b, c = a * load(theta, cell), b * load(theta, cell + 1), c * load(theta, cell + 2)
        inverse, rise = _note_factor(factors, places, factor, a + b + c)
        people = splat(products.people[np.uint64(factor)])
        gain, scale = fused(people, rise, gain), inverse * people
        a, b, c = a * scale, b * scale, c * scale
        of_0, of_1, of_2 = of_0 + a, of_1 + b, of_2 + c
        for child in range(np.uint64(width)):
            cell = places[0] + 3 * rows[child]
            _add(sums, cell, a)
            _add(sums, cell + 1, b)
            _add(sums, cell + 2, c)
    store(sums, prior, of_0)
    store(sums, prior + 1, of_1)
    store(sums, prior + 2, of_2)
    return gain


@inlined
def _hand_down(products: Products, k: int, sums: np.ndarray, places: Places) -> None:
    """Move each further row's expected counts to the two rows that made it."""
    for number in range(len(products.operands) - products.n_patterns - 1, -1, -1):
        left, right = _operands(products, number, k, places[0])
        made = places[1] + (2 + number) * k
        for c in range(k):
            share = load(sums, made + c)
            store(sums, made + c, splat(0.0))
            _add(sums, left + c, share)
            _add(sums, right + c, share)


@inlined
def step(
    products: Products,
    first_rows: np.ndarray,
    k: int,
    theta: np.ndarray,
    sums: np.ndarray,
    factors: np.ndarray,
    places: Places,
) -> Any:
    """From expected counts to `theta` and new counts. Returns a lower bound on the gain."""
    _maximize(first_rows, k, sums, theta, places[0])
    gain = _multiply(products, k, theta, factors, places)
    width = products.operands.shape[1]
    if k == 3 and width == 2:  # known sizes unroll the loops
        gain = gain + _expect_three(products, 2, theta, sums, factors, places)
    elif k == 3 and width == 3:
        gain = gain + _expect_three(products, 3, theta, sums, factors, places)
    elif k == 3:
        gain = gain + _expect_three(products, width, theta, sums, factors, places)
    else:
        gain = gain + _expect(products, k, theta, sums, factors, places)
    _hand_down(products, k, sums, places)
    return gain


@inlined
def log_likelihood(people: np.ndarray, factors: np.ndarray) -> float:
    """From one restart's factors.

    Two children can fit equally well in many ways, and last digits then choose the restart. So the
    sum is taken in order, or a forest would differ from that of an earlier release.
    """
    total = 0.0
    for factor in range(len(factors)):
        total += fast_log(factors[factor]) * people[factor]
    return total
