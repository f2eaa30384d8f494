"""EM for one latent class model, on distinct patterns, with the restarts side by side in lanes.

Parameters are rows of class probabilities: one row for each value of each child, then one for the
prior, then a row of ones. A pattern lists its row for each child, and a missing value takes the
row of ones, so it drops out of the likelihood.
"""

import numpy as np

from pairgwas.base.fast_math import fast_log
from pairgwas.base.jit import kernel, vector_kernel
from pairgwas.base.lanes import lane_access
from pairgwas.base.random_streams import random_uniform

LANES = 12
load, store, splat = lane_access(LANES, stride=LANES)

MOST_ITERATIONS = 1000
LEAST_GAIN_PER_PERSON = 1e-7
# These keep products away from denormal numbers, which are slow, and from zero.
_LEAST_COUNT = 1e-10
_CHILDREN_PER_RESCALING = 14


@kernel
def _start(
    patterns: np.ndarray, counts: np.ndarray, key: np.uint64, sums: np.ndarray, n_people: float
) -> None:
    """Start each class at one random person's pattern, blurred by noise."""
    n_rows, k, _ = sums.shape
    counter = 0
    for lane in range(LANES):
        for c in range(k):
            for row in range(n_rows):
                sums[row, c, lane] = 0.6 * random_uniform(key, counter + row)
            sums[n_rows - 2, c, lane] += 1
            pattern, people = 0, n_people * random_uniform(key, counter + n_rows)
            while people > counts[pattern] and pattern + 1 < len(counts):
                people -= counts[pattern]
                pattern += 1
            for row in patterns[pattern]:
                sums[row, c, lane] += 1
            counter += n_rows + 1


@kernel
def _maximize(first_rows: np.ndarray, sums: np.ndarray, theta: np.ndarray) -> None:
    """Turn expected counts into probabilities, and clear the counts."""
    n_rows, k, _ = theta.shape
    for child in range(len(first_rows) - 1):
        for c in range(k):
            total = splat(0.0)
            for row in range(first_rows[child], first_rows[child + 1]):
                total = total + load(sums, row * k + c)
            scale = splat(1.0) / total
            for row in range(first_rows[child], first_rows[child + 1]):
                store(theta, row * k + c, load(sums, row * k + c) * scale)
    prior, total = (n_rows - 2) * k, splat(0.0)
    for c in range(k):
        total = total + load(sums, prior + c)
    scale = splat(1.0) / total
    for c in range(k):
        store(theta, prior + c, load(sums, prior + c) * scale)
    for i in range(n_rows * k):
        store(sums, i, splat(_LEAST_COUNT))


@kernel
def _expect(
    patterns: np.ndarray,
    counts: np.ndarray,
    theta: np.ndarray,
    sums: np.ndarray,
    joint: np.ndarray,
    factors: np.ndarray,
) -> None:
    """Add up expected counts. A pattern's likelihood is the product of its `factors`."""
    n_rows, k, _ = theta.shape
    n_children, prior, factor = patterns.shape[1], (n_rows - 2) * k, 0
    for pattern in range(len(patterns)):
        rows = patterns[pattern]
        scale = splat(1.0)
        for first in range(0, n_children, _CHILDREN_PER_RESCALING):
            total = splat(0.0)
            for c in range(k):
                value = load(joint, c) * scale + splat(1e-90) if first else load(theta, prior + c)
                for child in range(first, min(first + _CHILDREN_PER_RESCALING, n_children)):
                    value = value * load(theta, rows[np.uint64(child)] * k + c)
                store(joint, c, value)
                total = total + value
            store(factors, factor, total)
            factor += 1
            scale = splat(1.0) / total
        scale = scale * splat(counts[pattern])
        for c in range(k):
            share = load(joint, c) * scale
            store(sums, prior + c, load(sums, prior + c) + share)
            for child in range(n_children):
                at = rows[np.uint64(child)] * k + c
                store(sums, at, load(sums, at) + share)


@vector_kernel
def _log_likelihoods(counts: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(factors)):
        factors[i] = fast_log(factors[i])
    per_pattern, total = len(factors) // LANES // len(counts), splat(0.0)
    for pattern in range(len(counts)):
        for factor in range(pattern * per_pattern, (pattern + 1) * per_pattern):
            total = total + load(factors, factor) * splat(counts[pattern])
    store(out, 0, total)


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
    theta, sums = np.ones((n_rows, k, LANES)), np.empty((n_rows, k, LANES))
    per_pattern = (patterns.shape[1] - 1) // _CHILDREN_PER_RESCALING + 1
    joint, factors = np.empty(k * LANES), np.empty(len(patterns) * per_pattern * LANES)
    now, before = np.empty(LANES), np.empty(LANES)
    n_people, highest = 0.0, -np.inf
    for count in counts:
        n_people += count
    for done in range(0, restarts, LANES):
        _start(patterns, counts, key + np.uint64(done), sums, n_people)
        running = n_lanes = min(LANES, restarts - done)
        before[:] = -np.inf
        for iteration in range(MOST_ITERATIONS + 1):
            _maximize(first_rows, sums, theta)
            _expect(patterns, counts, theta, sums, joint, factors)
            _log_likelihoods(counts, factors, now)
            for lane in range(n_lanes):
                if before[lane] == np.inf:
                    continue
                gain, before[lane] = now[lane] - before[lane], now[lane]
                if gain < LEAST_GAIN_PER_PERSON * n_people or iteration == MOST_ITERATIONS:
                    running, before[lane] = running - 1, np.inf
                    if now[lane] > highest:
                        highest = now[lane]
                        for row in range(n_rows):
                            for c in range(k):
                                best[row, c] = theta[row, c, lane]
            if running == 0:
                break
    return highest
