"""Summaries of Markov chains: split R-hat, effective sample size and quantiles."""

import math

import numpy as np

from pairgwas.core.compiled.jit import kernel, vector_kernel

_BINS = 512


@vector_kernel
def convergence(draws: np.ndarray, centered: np.ndarray) -> tuple[float, float]:
    """Split R-hat and the effective sample size of (chains, draws), as in Gelman et al. (BDA3).

    Autocorrelations are summed by Geyer's initial monotone sequence. `centered` is scratch space.
    """
    n_halves, length = 2 * len(draws), draws.shape[1] // 2
    sum_means, sum_squares = 0.0, 0.0
    for half in range(n_halves):
        values = draws[half // 2, half % 2 * length :]
        target, mean = centered[half * length :], 0.0
        for i in range(length):
            target[i] = values[i]
        for i in range(length):
            mean += target[i]
        mean /= length
        for i in range(length):
            target[i] -= mean
        sum_means += mean - draws[0, 0]
        sum_squares += (mean - draws[0, 0]) ** 2
    between = max(sum_squares - sum_means**2 / n_halves, 0.0) / (n_halves - 1)

    within, variance, time, pair, previous = 0.0, 0.0, -1.0, 0.0, np.inf
    for lag in range(length):
        covariance = 0.0
        for half in range(n_halves):
            early, late = centered[half * length :], centered[half * length + lag :]
            for i in range(length - lag):
                covariance += early[i] * late[i]
        covariance /= n_halves * length
        if lag == 0:
            within, variance = covariance * length / (length - 1), covariance + between
            if within < 1e-20:
                return (1.0, float(n_halves * length)) if between < 1e-20 else (np.inf, 1.0)
        pair += 1 - (within - covariance) / variance if lag else 1.0
        if lag % 2:
            if pair < 0:
                break
            previous = min(pair, previous)
            time += 2 * previous
            pair = 0.0
    return math.sqrt(variance / within), n_halves * length / max(time, 1.0)


@kernel
def quantiles(
    values: np.ndarray, low: float, high: float, levels: tuple[float, ...], out: np.ndarray
) -> None:
    """Quantiles of values within [low, high], from a fine histogram, to save a sort."""
    counts = np.zeros(_BINS + 1, np.int32)
    scale = _BINS / (high - low)
    bins = np.empty(len(values), np.int32)
    for i in range(len(values)):
        bins[i] = np.int32(min(max((values[i] - low) * scale, 0.0), _BINS))
    for place in bins.view(np.uint32):
        counts[place] += 1
    below, at = 0, 0
    for i in range(len(levels)):
        wanted = levels[i] * len(values)
        while below + counts[at] < wanted:
            below += counts[at]
            at += 1
        out[i] = low + (at + (wanted - below) / counts[at]) / scale
