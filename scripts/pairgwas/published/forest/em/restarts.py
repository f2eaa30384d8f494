"""Run a cluster's restarts side by side in lanes, and keep the best.

A few restarts take many times as long as the rest. So those that still run move up into the lanes
of those that have ended, and only the blocks of lanes that hold one are worked on.
"""

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.compiled.random_streams import random_uniform
from pairgwas.published.forest.em.products import shared_products
from pairgwas.published.forest.em.steps import LANES, log_likelihood, step, store

MOST_ITERATIONS = 1000
LEAST_GAIN_PER_PERSON = 1e-7
_BLOCKS = 3
_AT_ONCE = _BLOCKS * LANES
_ROUNDING = 1.001


@kernel
def _start(
    patterns: np.ndarray, counts: np.ndarray, key: np.uint64, n_lanes: int, sums: np.ndarray
) -> None:
    """Start each class at one random person's pattern, blurred by noise."""
    _, n_rows, k, _ = sums.shape
    n_people, counter = counts.sum(), 0
    for restart in range(n_lanes):
        block, lane = divmod(restart, LANES)
        for c in range(k):
            for row in range(n_rows):
                sums[block, row, c, lane] = 0.6 * random_uniform(key, counter + row)
            sums[block, n_rows - 2, c, lane] += 1
            pattern, people = 0, n_people * random_uniform(key, counter + n_rows)
            while people > counts[pattern] and pattern + 1 < len(counts):
                people -= counts[pattern]
                pattern += 1
            for child in range(patterns.shape[1]):
                sums[block, patterns[pattern, child], c, lane] += 1
            counter += n_rows + 1


@kernel
def _move_lane(values: np.ndarray, source: int, target: int) -> None:
    (block, lane), (to_block, to_lane) = divmod(source, LANES), divmod(target, LANES)
    for i in range(values.shape[1]):
        for j in range(values.shape[2]):
            values[to_block, i, j, to_lane] = values[block, i, j, lane]


@kernel
def fit_classes(
    patterns: np.ndarray,
    counts: np.ndarray,
    first_rows: np.ndarray,
    restarts: int,
    key: np.uint64,
    best: np.ndarray,
) -> float:
    """Fill `best`, (rows, classes), from the best restart, and return its log-likelihood."""
    n_rows, k = best.shape
    products = shared_products(patterns, counts, n_rows, k)
    all_rows = n_rows + len(products.operands) - products.n_patterns
    theta, sums = np.ones((_BLOCKS, all_rows, k, LANES)), np.zeros((_BLOCKS, all_rows, k, LANES))
    of_parameters = sums[:, :n_rows]
    of_parameters[:] = 1
    # Those of this step and of the last, each beside its inverse.
    n_factors = 2 * len(products.people)
    factors, bounds = np.ones((_BLOCKS, 2, n_factors, LANES)), np.empty(_AT_ONCE)
    least_gain, highest = LEAST_GAIN_PER_PERSON * counts.sum(), -np.inf
    for done in range(0, restarts, _AT_ONCE):
        running = min(_AT_ONCE, restarts - done)
        _start(patterns, counts, key + np.uint64(done), running, of_parameters)
        numbers = np.arange(running)
        for iteration in range(MOST_ITERATIONS + 1):
            now = iteration & 1
            for block in range((running + LANES - 1) // LANES):
                at = block * all_rows * k
                new, old = (2 * block + now) * n_factors, (2 * block + 1 - now) * n_factors
                places = at, at + (n_rows - 2) * k, new, old
                if k == 3:  # a known size unrolls the loops
                    gain = step(products, first_rows, 3, theta, sums, factors, places)
                else:
                    gain = step(products, first_rows, k, theta, sums, factors, places)
                store(bounds, block, gain)
            is_last, winner = iteration == MOST_ITERATIONS, -1
            for restart in range(running - 1 if iteration else -1, -1, -1):
                if bounds[np.uint64(restart)] > _ROUNDING * least_gain and not is_last:
                    continue
                block, lane = divmod(restart, LANES)
                reached = log_likelihood(products.people, factors[block, now, ::2, lane])
                before = log_likelihood(products.people, factors[block, 1 - now, ::2, lane])
                if reached - before < least_gain or is_last:
                    # A tie goes to the one that ended first, and then to the one that began first.
                    if reached > highest or (reached == highest and numbers[restart] < winner):
                        highest, winner = reached, numbers[restart]
                        for row in range(n_rows):
                            for c in range(k):
                                best[row, c] = theta[block, row, c, lane]
                    running -= 1
                    numbers[restart] = numbers[running]
                    _move_lane(of_parameters, running, restart)
                    _move_lane(factors, running, restart)
            if running == 0:
                break
    return highest
