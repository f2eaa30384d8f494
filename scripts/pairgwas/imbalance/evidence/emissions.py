"""The HMM's emission probabilities for genotype calls, at each site and in each state."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.compiled.lanes import larger
from pairgwas.imbalance.evidence.miscalls import fit_chances, usual_chances
from pairgwas.imbalance.evidence.no_calls import fit_no_calls
from pairgwas.imbalance.hmm.sides import in_all_lanes, load_sides, store_sides
from pairgwas.imbalance.hmm.states import BALANCED, N_STATES, TOWARD_A, TOWARD_B
from pairgwas.io.store.packing import MISSING

SHOWS_A, SHOWS_BOTH, SHOWS_B = range(3)  # copies of B; the fourth call is MISSING
_SIGNS = np.array([-1, 0, 1, 0], np.float32)
_MOST_FALSE_HOMOZYGOTES = 0.2
_LEAST_LIKELIHOOD = 1e-3


@dataclass(frozen=True)
class Emissions:
    """table: (calls, SNPs, states) float32 likelihoods.

    masked: the sites too faulty to use, at which every state has the same emission.
    shown: (A or B, SNPs), the tumors imbalanced toward that allele and called homozygous for it.
    """

    table: np.ndarray
    masked: np.ndarray
    shown: np.ndarray

    def hiding(self, hidden: np.ndarray) -> "Emissions":
        if not hidden.any():
            return self
        table = self.table.copy()
        table[:, hidden] = 1
        return replace(self, table=table)

    @cached_property
    def residuals(self) -> np.ndarray:
        """(SNPs, calls): a call as -1, 0 or 1 toward B, less its mean under balance."""
        expected = self.table[SHOWS_B, :, BALANCED] - self.table[SHOWS_A, :, BALANCED]
        return (_SIGNS - expected[:, None]) * ~self.masked[:, None]

    @cached_property
    def _usual(self) -> np.ndarray:
        """(calls, states): the mean chances over the unmasked sites, if there are any."""
        return self.table[:, ~self.masked | self.masked.all()].mean(axis=1, dtype=float)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The mean residual at each strength."""
        signed = self._usual[SHOWS_B] - self._usual[SHOWS_A]
        return (signed[TOWARD_B] - signed[TOWARD_A]) / 2

    @cached_property
    def slopes(self) -> np.ndarray:
        """Per SNP, one over the usual spread of a balanced tumor's residual; 0 if masked."""
        spread = np.sqrt(self._usual[[SHOWS_A, SHOWS_B], BALANCED].sum())
        return (~self.masked / spread).astype(np.float32)


@kernel
def _of_allele(counts: np.ndarray, is_b: np.ndarray) -> np.ndarray:
    """(SNPs, 2, states): the tumors that show this allele alone, and the others.

    The states toward that allele come first.
    """
    found = np.empty((len(is_b), 2, N_STATES), np.float32)
    for snp in range(len(is_b)):
        own = SHOWS_B * is_b[snp]
        shown = load_sides(counts, own * len(is_b) + snp)
        b = a = in_all_lanes(np.float32(0))
        for call in (SHOWS_B - own, SHOWS_BOTH, MISSING):
            sides = load_sides(counts, call * len(is_b) + snp)
            b, a = b + sides[0], a + sides[1]
        for kind, sides in enumerate((shown, (b, a))):
            first, second = sides if is_b[snp] else sides[::-1]
            store_sides(found, 2 * snp + kind, first, second)
    return found


@kernel
def _called(commoner: np.ndarray, rarer: np.ndarray, b_is_commoner: np.ndarray) -> np.ndarray:
    """The table, from each allele's (SNPs, states) chances, with the states toward it first.

    No-calls count as not homozygous.
    """
    n, one = len(b_is_commoner), in_all_lanes(np.float32(1))
    table = np.empty((4, n, N_STATES), np.float32)
    least = in_all_lanes(np.float32(_LEAST_LIKELIHOOD))
    for snp in range(n):
        alleles = load_sides(commoner, snp), load_sides(rarer, snp)
        of_b, of_a = alleles if b_is_commoner[snp] else alleles[::-1]
        store_sides(table, SHOWS_A * n + snp, of_a[1], of_a[0])
        store_sides(table, SHOWS_B * n + snp, of_b[0], of_b[1])
        b, a = larger(one - (of_a[1] + of_b[0]), least), larger(one - (of_a[0] + of_b[1]), least)
        for call in (SHOWS_BOTH, MISSING):
            store_sides(table, call * n + snp, b, a)
    return table


def usual_emissions(n_snps: int, error: float) -> Emissions:
    """Every site alike, with this chance of each false homozygous call."""
    usual, nowhere = np.tile(usual_chances(error), (n_snps, 1)), np.zeros(n_snps, bool)
    return Emissions(_called(usual, usual, nowhere), nowhere, np.zeros((2, n_snps)))


def fit_emissions(counts: np.ndarray, b_is_commoner: np.ndarray, masked: np.ndarray) -> Emissions:
    """The M step, from (calls, SNPs, states) expected numbers of tumors. `masked` sites stay so.

    Calls tend to be biased toward the commoner allele. Under one prior for both alleles, some of
    that bias would be left at every site, and add up along a haplotype. So each kind has its own
    prior. REF is not used, so that formats which do not name it give the same result.
    """
    commoner, rarer = (fit_chances(_of_allele(counts, b)) for b in (b_is_commoner, ~b_is_commoner))
    table, heterozygotes = _called(commoner, rarer, b_is_commoner), counts.sum(axis=0)
    table[MISSING] = fit_no_calls(table[:MISSING], heterozygotes, counts[MISSING])
    table[SHOWS_BOTH] -= table[MISSING]
    np.maximum(table[SHOWS_BOTH], _LEAST_LIKELIHOOD, out=table[SHOWS_BOTH])
    # Where few tumors are balanced, a preference can raise the fitted chance, but not their count.
    homozygous = counts[SHOWS_A, :, BALANCED] + counts[SHOWS_B, :, BALANCED]
    is_seen = homozygous > _MOST_FALSE_HOMOZYGOTES * heterozygotes[:, BALANCED]
    is_fitted = commoner[:, BALANCED] + rarer[:, BALANCED] > _MOST_FALSE_HOMOZYGOTES
    masked = masked | (is_seen & is_fitted)
    table[:, masked] = 1
    shown = counts[SHOWS_A, :, TOWARD_A], counts[SHOWS_B, :, TOWARD_B]
    return Emissions(table, masked, np.array([np.einsum("is->i", of) for of in shown], float))
