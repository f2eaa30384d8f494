"""Whether a tumor's homozygous calls come in runs along one haplotype, as errors do not."""

import numpy as np

from pairgwas.base.jit import kernel
from pairgwas.haplotypes.chain import BALANCED
from pairgwas.haplotypes.emissions import SHOWS_A, SHOWS_B

_MEMORY = 0.9  # a call's weight in a run fades by this much with each heterozygote


@kernel
def agreements(
    calls: np.ndarray, snps: np.ndarray, crossings: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """Per heterozygote, its call's residual times the earlier ones', each signed by the phase.

    Where a tumor is balanced and its errors are independent, these have mean 0 and no correlation.
    """
    products, earlier = np.empty(len(snps)), 0.0
    for t, snp in enumerate(snps):
        expected_a, expected_b = table[SHOWS_A, snp, BALANCED], table[SHOWS_B, snp, BALANCED]
        residual = (calls[snp] == SHOWS_B) - (calls[snp] == SHOWS_A) - (expected_b - expected_a)
        residual *= expected_b < 1  # a silenced site has 1 throughout
        earlier *= _MEMORY * (1 - 2 * crossings[t])
        products[t] = residual * earlier
        earlier += residual
    return products
