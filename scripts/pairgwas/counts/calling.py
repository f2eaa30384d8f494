"""Call genotypes from the reads of a site's two alleles."""

import numpy as np

from pairgwas.base.jit import inlined, kernel
from pairgwas.store.masking import Verdict
from pairgwas.store.packing import MISSING

# A heterozygote is likelier than a homozygote with 1% of errors, once an allele has this share.
SHARE_TO_CARRY = 0.15
_LEAST_CARRIED = 2


@inlined
def is_carried(reads: int, depth: int) -> bool:
    """Whether these reads of an allele show that it is there."""
    return (reads >= _LEAST_CARRIED) & (reads >= SHARE_TO_CARRY * depth)


@kernel
def call_reads(
    reads: np.ndarray, third: np.ndarray, min_depth: int, verdicts: np.ndarray
) -> np.ndarray:
    """Copies of the second allele, from (sites, 2) reads and those of the commonest other base.

    Each call is added to `verdicts`.
    """
    calls = np.full(len(reads), MISSING, np.uint8)
    for site in range(len(reads)):
        first, second = int(reads[site, 0]), int(reads[site, 1])
        depth, verdict = first + second + third[site], Verdict.CALLED
        if depth == 0:
            verdict = Verdict.NO_READS
        elif depth < min_depth:
            verdict = Verdict.FEW_READS
        elif is_carried(third[site], depth) or first + second == 0:
            verdict = Verdict.THIRD_ALLELE
        elif first == second or (is_carried(first, depth) and is_carried(second, depth)):
            calls[site] = 1
        else:
            calls[site] = 2 * (second > first)
        verdicts[verdict.value] += 1
    return calls
