"""Find the strong SNPs that their partners in LD do not bear out.

Two SNPs in strong LD have nearly the same heterozygotes, in a known phase. So a true preference
still shows at one of them when its own data are left out, and a fault of that SNP does not.
"""

import numpy as np

from pairgwas.core.memory.scratch import Rows
from pairgwas.imbalance.artifacts.local_bias import LEAD_Z, NEIGHBORHOOD
from pairgwas.io.store.packing import MISSING

_STRONG_R, _MOST_PARTNERS = 0.9, 100  # on each side
_LEAST_SHARE, _LEAST_SHORTFALL = 0.5, 2.0  # of the z that the neighbors should give


def _has_partner(snp: int, normals: Rows, positions: np.ndarray) -> bool:
    """A missing call counts as the mean, so a partner must have the same patients."""
    start, stop = max(snp - _MOST_PARTNERS, 0), min(snp + _MOST_PARTNERS + 1, len(positions))
    rows = np.arange(start, stop)
    rows = rows[(np.abs(positions[rows] - positions[snp]) <= NEIGHBORHOOD) & (rows != snp)]
    calls = normals[start:stop][np.r_[snp, rows] - start]
    is_called = calls != MISSING
    means = (calls * is_called).sum(axis=1) / np.maximum(is_called.sum(axis=1), 1)
    centered = (calls - means[:, None]) * is_called
    units = centered / np.maximum(np.linalg.norm(centered, axis=1, keepdims=True), 1e-9)
    return bool((np.abs((units[1:] * units[0]).sum(axis=1)) >= _STRONG_R).any())


def lone_snps(
    with_snp: np.ndarray, by_neighbors: np.ndarray, normals: Rows, positions: np.ndarray
) -> np.ndarray:
    """The first two are (2, SNPs) sums of d and of d^2. `normals` is (SNPs, patients) calls."""
    z, from_neighbors = (d / np.sqrt(squares + 1e-12) for d, squares in (with_snp, by_neighbors))
    expected = np.abs(z) * np.sqrt(np.minimum(by_neighbors[1] / (with_snp[1] + 1e-12), 1))
    least = np.minimum(_LEAST_SHARE * expected, expected - _LEAST_SHORTFALL)
    is_lone = (np.abs(z) > LEAD_Z) & (np.sign(z) * from_neighbors < least)
    for snp in np.flatnonzero(is_lone):
        is_lone[snp] = _has_partner(int(snp), normals, positions)
    return is_lone
