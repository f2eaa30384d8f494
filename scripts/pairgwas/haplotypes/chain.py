"""A hidden Markov chain of one tumor's allelic imbalance, along its normal's heterozygotes.

The states are balanced, five strengths of imbalance toward allele B, and the same toward allele A.
Several strengths cover purity, subclones and gains. From one heterozygote to the next, the state is
either drawn afresh, or keeps its strength and follows the haplotype. The chain takes likelihoods,
and knows nothing of where they came from.
"""

from typing import Any

import numpy as np

from pairgwas.base.jit import inlined, kernel

N_STRENGTHS = 5
N_STATES = 1 + 2 * N_STRENGTHS
BALANCED, TOWARD_B, TOWARD_A = 0, slice(1, 1 + N_STRENGTHS), slice(1 + N_STRENGTHS, N_STATES)
# A fresh state is balanced half of the time.
_FRESH_BALANCED, _FRESH_OTHER = np.float32(0.5), np.float32(0.25 / N_STRENGTHS)
_ONE = np.float32(1)


def signed(strengths: np.ndarray) -> np.ndarray:
    """Each state's imbalance toward B."""
    return np.concatenate([[0], strengths, -strengths])


# One side's strengths are a tuple, which stays in registers: with arrays, the chain is far slower.
Five = tuple[Any, Any, Any, Any, Any]
_B, _A = TOWARD_B.start, TOWARD_A.start


@inlined
def _read(rows: np.ndarray, t: int, s: int) -> Five:
    return rows[t, s], rows[t, s + 1], rows[t, s + 2], rows[t, s + 3], rows[t, s + 4]


@inlined
def _write(rows: np.ndarray, t: int, s: int, x: Five) -> None:
    rows[t, s], rows[t, s + 1], rows[t, s + 2], rows[t, s + 3], rows[t, s + 4] = x


@inlined
def copy_states(source: np.ndarray, i: int, target: np.ndarray, t: int) -> None:
    """All reads come before any write, so that they go through the vector lanes."""
    balanced, b, a = source[i, BALANCED], _read(source, i, _B), _read(source, i, _A)
    target[t, BALANCED] = balanced
    _write(target, t, _B, b)
    _write(target, t, _A, a)


@inlined
def _times(x: Five, y: Five) -> Five:
    return x[0] * y[0], x[1] * y[1], x[2] * y[2], x[3] * y[3], x[4] * y[4]


@inlined
def _sum(x: Five) -> np.float32:
    return (x[0] + x[1]) + (x[2] + x[3]) + x[4]


@inlined
def _mix(x: Five, of_x: np.float32, y: Five, of_y: np.float32, added: np.float32) -> Five:
    return (
        added + of_x * x[0] + of_y * y[0],
        added + of_x * x[1] + of_y * y[1],
        added + of_x * x[2] + of_y * y[2],
        added + of_x * x[3] + of_y * y[3],
        added + of_x * x[4] + of_y * y[4],
    )


@kernel
def forward_backward(
    likelihoods: np.ndarray, redraws: np.ndarray, crossings: np.ndarray, posteriors: np.ndarray
) -> np.ndarray:
    """Fill (heterozygotes, N_STATES) `posteriors`; return each likelihood given those before it.

    All arrays are float32. On the link that leads to heterozygote t, redraws[t] is the chance of a
    fresh state, and crossings[t] the chance that B lies on the other haplotype than before.
    """
    n = len(likelihoods)
    predicted = np.empty(n, np.float32)
    balanced, total = _FRESH_BALANCED, _ONE
    b = a = (_FRESH_OTHER, _FRESH_OTHER, _FRESH_OTHER, _FRESH_OTHER, _FRESH_OTHER)
    for t in range(n):
        keep, fresh = (_ONE - redraws[t]) / total, redraws[t] * _FRESH_OTHER
        stay, cross = keep * (_ONE - crossings[t]), keep * crossings[t]
        balanced = (keep * balanced + redraws[t] * _FRESH_BALANCED) * likelihoods[t, BALANCED]
        b, a = _mix(b, stay, a, cross, fresh), _mix(a, stay, b, cross, fresh)
        b, a = _times(b, _read(likelihoods, t, _B)), _times(a, _read(likelihoods, t, _A))
        predicted[t] = total = balanced + _sum(b) + _sum(a)
        posteriors[t, BALANCED] = balanced
        _write(posteriors, t, _B, b)
        _write(posteriors, t, _A, a)

    # Scaled by the forward totals, the backward terms turn the forward ones into posteriors.
    balanced = scale = _ONE / total
    b = a = (scale, scale, scale, scale, scale)
    for t in range(n - 1, -1, -1):
        posteriors[t, BALANCED] *= balanced
        _write(posteriors, t, _B, _times(b, _read(posteriors, t, _B)))
        _write(posteriors, t, _A, _times(a, _read(posteriors, t, _A)))
        balanced *= likelihoods[t, BALANCED]
        b, a = _times(b, _read(likelihoods, t, _B)), _times(a, _read(likelihoods, t, _A))
        scale = _ONE / predicted[max(t - 1, 0)]
        keep, redraw = scale * (_ONE - redraws[t]), scale * redraws[t]
        stay, cross = keep * (_ONE - crossings[t]), keep * crossings[t]
        fresh = redraw * (_FRESH_BALANCED * balanced + _FRESH_OTHER * (_sum(b) + _sum(a)))
        balanced = keep * balanced + fresh
        b, a = _mix(b, stay, a, cross, fresh), _mix(a, stay, b, cross, fresh)
    return predicted


@kernel
def toward_b(posteriors: np.ndarray) -> np.ndarray:
    """d: the chance of an imbalance toward B, less that of one toward A."""
    d = np.zeros(len(posteriors))
    for t in range(len(posteriors)):
        for b in range(1, 1 + N_STRENGTHS):
            d[t] += posteriors[t, b] - posteriors[t, b + N_STRENGTHS]
    return d
