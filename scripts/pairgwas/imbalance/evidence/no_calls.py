"""Fit what each site's no-calls would have been.

No-calls depend on the allele. To skip them would bias the test, and to take them for heterozygous
calls would lose power. So at each site, a no-call comes with each kind of call at its own rate.
"""

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.compiled.lanes import lane_sum
from pairgwas.imbalance.hmm.sides import load_states, same_in_all_states

_ROUNDS = 8
_IMAGINED_NO_CALLS = 0.5
_LEAST_RATE = 1e-4


@kernel
def _attributed(
    rates: np.ndarray, chances: np.ndarray, missing: np.ndarray, snps: np.ndarray
) -> np.ndarray:
    """(kinds, SNPs): the no-calls that each kind of call accounts for. Only `snps` have any."""
    attributed, n_snps = np.zeros_like(rates), len(missing)
    for snp in snps:
        expected = same_in_all_states(0)
        for kind in range(len(rates)):
            chance = load_states(chances, kind * n_snps + snp)
            expected = expected + same_in_all_states(rates[kind, snp]) * chance
        ratios = load_states(missing, snp) / expected
        for kind in range(len(rates)):
            chance = load_states(chances, kind * n_snps + snp)
            attributed[kind, snp] = rates[kind, snp] * lane_sum(ratios * chance)
    return attributed


def fit_no_calls(chances: np.ndarray, heterozygotes: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """The (SNPs, states) chance of a no-call: a weighted sum of (kinds, SNPs, states) `chances`.

    The other two are (SNPs, states): the expected tumors, and the no-calls among them. By EM, with
    each weight drawn toward the chromosome's. That is alike for the first and last kind, A and B.
    """
    chances, missing = (np.ascontiguousarray(a, np.float32) for a in (chances, missing))
    exposure = np.einsum("kis,is->ki", chances, heterozygotes)
    rates, snps = np.ones_like(exposure), np.flatnonzero(np.einsum("is->i", missing))
    for _ in range(_ROUNDS):
        attributed = _attributed(rates, chances, missing, snps)
        total, exposed = attributed.sum(axis=1, keepdims=True), exposure.sum(axis=1, keepdims=True)
        usual = (total + total[::-1]) / (exposed + exposed[::-1] + 1) + _LEAST_RATE
        rates = (attributed + _IMAGINED_NO_CALLS) / (exposure + _IMAGINED_NO_CALLS / usual)
    return np.einsum("ki,kis->is", rates, chances)
