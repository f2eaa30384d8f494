"""The exact test of Hardy-Weinberg equilibrium (Wigginton, Cutler and Abecasis 2005)."""

import numpy as np

from pairgwas.base.jit import kernel

_TIE = 1 + 1e-9
_NEGLIGIBLE = 1e-12
_CACHE_BITS = 14


@kernel
def _exact_p(rare: int, hets: int, common: int) -> float:
    # Probabilities are relative to the observed table's, and fall on both sides of one mode.
    tail, total = 1.0, 1.0
    for fewer in (True, False):
        term, r, h, c = 1.0, float(rare), float(hets), float(common)
        while (h >= 2 if fewer else r >= 1) and term > _NEGLIGIBLE:
            if fewer:
                r, c = r + 1, c + 1
                term *= h * (h - 1) / (4 * r * c)
                h -= 2
            else:
                h += 2
                term *= 4 * r * c / (h * (h - 1))
                r, c = r - 1, c - 1
            total += term
            tail += term if term <= _TIE else 0.0
            if total > 1e300:
                return 0.0
    return min(tail / total, 1.0)


@kernel
def _test_each(counts: np.ndarray, out: np.ndarray) -> None:
    # Many SNPs share a table, so recent answers are remembered.
    keys, answers = np.full(1 << _CACHE_BITS, -1, np.int64), np.empty(1 << _CACHE_BITS)
    for snp in range(len(counts)):
        rare, common = min(counts[snp, 0], counts[snp, 2]), max(counts[snp, 0], counts[snp, 2])
        key = np.int64(rare) << 42 | np.int64(counts[snp, 1]) << 21 | np.int64(common)
        slot = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _CACHE_BITS)
        if keys[slot] != key:
            keys[slot], answers[slot] = key, _exact_p(rare, counts[snp, 1], common)
        out[snp] = answers[slot]


def hwe_p(counts: np.ndarray) -> np.ndarray:
    """Two-sided p-values for rows that begin with the numbers of 0, 1 and 2 copies."""
    out = np.empty(len(counts))
    _test_each(np.ascontiguousarray(counts, np.int32), out)
    return out
