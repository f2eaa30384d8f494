"""The chance of each call at each site, in each of the chain's states."""

from dataclasses import dataclass

import numpy as np

from pairgwas.haplotypes.chain import BALANCED, TOWARD_A, TOWARD_B
from pairgwas.haplotypes.faults import fit_chances, usual_chances

# No-calls depend on the allele, so they count as "not homozygous", as a heterozygous call does.
SHOWS_A, SHOWS_NEITHER, SHOWS_B = range(3)
_MIRRORED = np.r_[BALANCED, TOWARD_A, TOWARD_B]
_MOST_FALSE_HOMOZYGOTES = 0.2
_LEAST_LIKELIHOOD = 1e-3


@dataclass(frozen=True)
class Emissions:
    """table: (calls, SNPs, states) float32 likelihoods.

    silenced: the sites too faulty to be heard; their neighbors still speak for them.
    shown: (A or B, SNPs), the tumors imbalanced toward that allele and called homozygous for it.
    """

    table: np.ndarray
    silenced: np.ndarray
    shown: np.ndarray


def _table(shows_a: np.ndarray, shows_b: np.ndarray) -> np.ndarray:
    """Each argument is (SNPs, states), with the states toward its own allele first."""
    shows_a = shows_a[:, _MIRRORED]
    shows_neither = np.maximum(1 - (shows_a + shows_b), _LEAST_LIKELIHOOD)
    return np.ascontiguousarray(np.stack([shows_a, shows_neither, shows_b]))


def usual_emissions(n_snps: int, error: float) -> Emissions:
    """Every site alike, with this chance of each false homozygous call."""
    usual = np.tile(usual_chances(error), (n_snps, 1))
    return Emissions(_table(usual, usual), np.zeros(n_snps, bool), np.zeros((2, n_snps)))


def fit_emissions(counts: np.ndarray, b_is_commoner: np.ndarray, silenced: np.ndarray) -> Emissions:
    """From the (calls, SNPs, states) expected numbers of tumors. `silenced` sites stay so.

    Calls tend to lean toward the commoner allele. Under one prior for both alleles, some of that
    would be left at every site, and add up along a haplotype. So each kind has its own prior. REF
    has no say, so that formats which do not name it give the same result.
    """
    heterozygotes = counts.sum(axis=0)
    shown = np.stack([counts[SHOWS_A][:, _MIRRORED], counts[SHOWS_B]])
    not_shown = np.stack([heterozygotes[:, _MIRRORED], heterozygotes]) - shown
    chances = np.empty(shown.shape, np.float32)
    for is_b in (b_is_commoner, ~b_is_commoner):
        alleles = is_b.astype(int), np.arange(len(is_b))
        chances[alleles] = fit_chances(shown[alleles], not_shown[alleles])

    table = _table(chances[0], chances[1])
    silenced = silenced | (chances[:, :, BALANCED].sum(axis=0) > _MOST_FALSE_HOMOZYGOTES)
    table[:, silenced] = 1
    return Emissions(table, silenced, shown[:, :, TOWARD_B].sum(axis=2, dtype=float))
