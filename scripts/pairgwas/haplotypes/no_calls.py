"""Fit what each site's no-calls would have been.

No-calls depend on the allele. To skip them would bias the test, and to take them for heterozygous
calls would lose signal. So at each site, a no-call comes with each kind of call at its own rate.
"""

import numpy as np

_ROUNDS = 8
_IMAGINED_NO_CALLS = 0.5
_LEAST_RATE = 1e-4


def fit_no_calls(chances: np.ndarray, heterozygotes: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """The (SNPs, states) chance of a no-call: a weighted sum of (kinds, SNPs, states) `chances`.

    The other two are (SNPs, states): the expected tumors, and the no-calls among them. By EM, with
    each weight drawn toward the chromosome's. That is alike for the first and last kind, A and B.
    """
    exposure = np.einsum("kis,is->ki", chances, heterozygotes)
    rates = np.ones_like(exposure)
    for _ in range(_ROUNDS):
        expected = np.einsum("ki,kis->is", rates, chances)
        owned = rates * np.einsum("kis,is->ki", chances, missing / expected)
        total, exposed = owned.sum(axis=1, keepdims=True), exposure.sum(axis=1, keepdims=True)
        usual = (total + total[::-1]) / (exposed + exposed[::-1] + 1) + _LEAST_RATE
        rates = (owned + _IMAGINED_NO_CALLS) / (exposure + _IMAGINED_NO_CALLS / usual)
    return np.einsum("ki,kis->is", rates, chances)
