"""The emission of an allele's share of the reads, or of a BAF, in each of the HMM's states.

A heterozygote's logit in a balanced sample is rounded to a fine grid. What each state then expects
is looked up, since logs and divisions would take most of the fit's time.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from pairgwas.core.compiled.jit import inlined, kernel, vector_kernel
from pairgwas.core.compiled.lanes import lane_largest, larger
from pairgwas.core.compiled.single_math import exp
from pairgwas.imbalance.hmm.sides import in_all_lanes, load_ends, store_ends
from pairgwas.imbalance.hmm.states import LOGIT_STRENGTHS, signed

STEPS_PER_LOGIT, _MOST_STEPS = 256, 768
_IN_CACHE = 256
_FREEDOM, _OUTLIERS = 7, np.float32(1e-4)

_IMBALANCES = signed(LOGIT_STRENGTHS).astype(np.float32)
_LOGITS = np.arange(-_MOST_STEPS, _MOST_STEPS + 1)[:, None] / STEPS_PER_LOGIT + _IMBALANCES
EXPECTED_SHARES = expit(_LOGITS).astype(np.float32)  # (grid, states)
_LOG_SCALES = np.logaddexp(0, _LOGITS).astype(np.float32)


@inlined
def grid_row(logit: float) -> int:
    steps = logit * STEPS_PER_LOGIT
    steps = steps if steps > -_MOST_STEPS else -_MOST_STEPS
    return _MOST_STEPS + int(np.int32(np.rint(steps if steps < _MOST_STEPS else _MOST_STEPS)))


@kernel
def _binomial_logs(
    shares: np.ndarray, weights: np.ndarray, rows: np.ndarray, logs: np.ndarray
) -> None:
    head, tail = load_ends(_IMBALANCES, 0)
    for t, row in enumerate(rows):
        share, weight = in_all_lanes(shares[t]), in_all_lanes(weights[t])
        scales = load_ends(_LOG_SCALES, row)
        first, last = weight * (share * head - scales[0]), weight * (share * tail - scales[1])
        best = lane_largest(larger(first, last))
        store_ends(logs, t, first - best, last - best)


@vector_kernel
def fill_from_reads(
    shares: np.ndarray, weights: np.ndarray, rows: np.ndarray, likelihoods: np.ndarray
) -> None:
    """`likelihoods` is (heterozygotes, states). The best state gets 1, and each 1e-4 more."""
    for start in range(0, len(rows), _IN_CACHE):
        run = slice(start, start + _IN_CACHE)
        _binomial_logs(shares[run], weights[run], rows[run], likelihoods[run])
        values = likelihoods[run].ravel()
        for i in range(len(values)):
            values[i] = exp(values[i]) + _OUTLIERS


@inlined
def _raised(lanes: Any) -> Any:
    power = lanes
    for _ in range((_FREEDOM + 1) // 2 - 1):
        power = power * lanes
    return power


@kernel
def fill_from_baf(
    shares: np.ndarray, weights: np.ndarray, rows: np.ndarray, likelihoods: np.ndarray
) -> None:
    """Likewise, by Student's t with the variance that so many reads would have."""
    one, outliers = in_all_lanes(np.float32(1)), in_all_lanes(_OUTLIERS)
    for t, row in enumerate(rows):
        share, expected = in_all_lanes(shares[t]), load_ends(EXPECTED_SHARES, row)
        scale = in_all_lanes(weights[t] * np.float32(4 / (_FREEDOM - 2)))
        first, last = share - expected[0], share - expected[1]
        first, last = one / (one + scale * first * first), one / (one + scale * last * last)
        over_best = one / lane_largest(larger(first, last))
        first, last = _raised(first * over_best), _raised(last * over_best)
        store_ends(likelihoods, t, first + outliers, last + outliers)
