"""The tumors' genotype calls as the HMM's observations, with emissions fitted by EM.

Some tumors are noisier than the rest, as those of a faulty plate are. Under the others' emissions,
their errors would pass for imbalance. So they are found, and get emissions of their own.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.compiled.lanes import fused, lane_sum
from pairgwas.core.memory.scratch import Rows
from pairgwas.imbalance.artifacts.masks import Mask
from pairgwas.imbalance.by_patient import ByPatient
from pairgwas.imbalance.evidence.emissions import (
    SHOWS_A,
    SHOWS_B,
    Emissions,
    fit_emissions,
    usual_emissions,
)
from pairgwas.imbalance.evidence.miscalls import STRENGTHS
from pairgwas.imbalance.hmm.heterozygotes import (
    Heterozygotes,
    Likelihoods,
    Patients,
    by_batch,
    posteriors_and_likelihoods,
)
from pairgwas.imbalance.hmm.sides import (
    LANES,
    MEANINGFUL,
    in_all_lanes,
    load_ends,
    load_lanes,
    load_sides,
    look_ahead,
    store_ends,
)
from pairgwas.imbalance.hmm.states import (
    BALANCED,
    EVEN_STRENGTHS,
    N_STATES,
    TOWARD_A,
    TOWARD_B,
    state_prior,
)
from pairgwas.imbalance.segments import Segment, call_segments
from pairgwas.io.store.packing import row_blocks

_NOISY_RATIO, _NOISY_Z = 1.3, 3.0
_SITES_FOR_START, _STARTING_ERRORS = 5000, (0.002, 0.05)
_MEMORY = 0.9  # a heterozygote's weight in a run fades by this much with each further one


@kernel
def _table_rows(calls: np.ndarray, snps: np.ndarray, n_snps: int) -> np.ndarray:
    rows = np.empty(len(snps), np.uint32)
    for t in range(len(snps)):
        rows[t] = calls[t] * n_snps + snps[t]
    return rows


@kernel
def _residuals(table: np.ndarray, calls: np.ndarray, snps: np.ndarray) -> np.ndarray:
    residuals = np.empty(len(snps), np.float32)
    for t, snp in enumerate(snps):
        residuals[t] = table[snp, calls[t]]
    return residuals


@kernel
def _tally(posteriors: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> None:
    for t, row in enumerate(rows):
        look_ahead(counts, rows, t, 1)
        (head, tail), added = load_ends(counts, row), load_ends(posteriors, t)
        store_ends(counts, row, head + added[0], tail + added[1])


@kernel
def _agreements(residuals: np.ndarray, crossings: np.ndarray) -> np.ndarray:
    """Per heterozygote, its residual times the earlier ones', each signed by the phase.

    Where a tumor is balanced and its errors are independent, these have mean 0 and no correlation.
    """
    products, earlier = np.empty(len(residuals)), 0.0
    for t, residual in enumerate(residuals):
        earlier *= _MEMORY * (1 - 2 * crossings[t])
        products[t] = residual * earlier
        earlier += residual
    return products


class _Strays(NamedTuple):
    """Per SNP. toward_b and toward_a: on that side, the chances of a call that shows only the other
    allele. b_is_commoner: 1 or 0."""

    toward_b: np.ndarray
    toward_a: np.ndarray
    b_is_commoner: np.ndarray
    masked: np.ndarray

    @classmethod
    def of(cls, emissions: Emissions, b_is_commoner: np.ndarray) -> "_Strays":
        chances = np.zeros((2, len(b_is_commoner), LANES), np.float32)
        for side, (call, states) in enumerate([(SHOWS_A, TOWARD_B), (SHOWS_B, TOWARD_A)]):
            chances[side, :, 0] = emissions.table[call, :, BALANCED]
            chances[side, :, TOWARD_B] = emissions.table[call, :, states]
        chances[:, emissions.masked] = 0
        return cls(chances[0], chances[1], b_is_commoner.astype(np.float32), emissions.masked)


@kernel
def _stray_calls(
    posteriors: np.ndarray, calls: np.ndarray, snps: np.ndarray, strays: _Strays
) -> np.ndarray:
    """Homozygous calls with no imbalance toward their allele: (seen or expected, kind).

    The kinds are the rarer allele and the commoner one.
    """
    found, (toward_b, toward_a, b_is_commoner, masked) = np.zeros((2, 2)), strays
    of_rarer = of_both = in_all_lanes(np.float32(0))
    for t, snp in enumerate(snps):
        (b, a), at = load_sides(posteriors, t), LANES * np.int64(snp)
        if calls[t] & 1 == 0 and not masked[snp]:
            is_commoner = (calls[t] == SHOWS_B) == b_is_commoner[snp]
            found[0, int(is_commoner)] += lane_sum(
                (a if calls[t] else b) * load_lanes(MEANINGFUL, 0)
            )
        shows_a, shows_b = b * load_lanes(toward_b, at), a * load_lanes(toward_a, at)
        of_rarer = of_rarer + fused(in_all_lanes(b_is_commoner[snp]), shows_a - shows_b, shows_b)
        of_both = of_both + (shows_a + shows_b)
    found[1, 0], found[1, 1] = lane_sum(of_rarer), lane_sum(of_both - of_rarer)
    return found


@kernel
def _is_noisy(strays: np.ndarray) -> bool:
    """Whether stray calls are clearly too many, for either kind of allele or for both together."""
    seen, expected = strays[0], strays[1]
    for n, usual in (seen[0], expected[0]), (seen[1], expected[1]), (seen.sum(), expected.sum()):
        if n > max(_NOISY_RATIO * usual, usual + _NOISY_Z * np.sqrt(usual + 1)):
            return True
    return False


def _starting_error(normals: Rows, tumors: Rows) -> float:
    """From the tumors with the fewest homozygous calls, which are likely balanced.

    From too low a start, every tumor looks imbalanced, and the fit is slow to leave that view.
    """
    step, counts = max(len(normals) // _SITES_FOR_START, 1), np.zeros((2, normals.shape[1]))
    for rows in row_blocks(normals.shape):
        some = slice(-rows.start % step, None, step)
        heterozygous = normals[rows][some] == 1
        counts += np.sum([heterozygous & (tumors[rows][some] & 1 == 0), heterozygous], axis=1)
    shares = counts[0] / np.maximum(counts[1], 1)
    return float(np.clip(np.quantile(shares, 0.25) / 2, *_STARTING_ERRORS))


@dataclass(frozen=True)
class HardCalls:
    """calls: what each tumor shows. is_noisy: which emissions are a tumor's."""

    calls: ByPatient
    is_noisy: np.ndarray
    ordinary: Emissions
    noisy: Emissions
    prior = state_prior(EVEN_STRENGTHS)
    has_independent_errors, has_logit_strengths = True, False

    @classmethod
    def unfitted(cls, normals: Rows, tumors: Rows, calls: ByPatient) -> "HardCalls":
        """With every site and tumor taken for a usual one. `calls` were gathered from `tumors`."""
        usual = usual_emissions(len(tumors), _starting_error(normals, tumors))
        return cls(calls, np.zeros(len(calls), bool), usual, usual)

    def emissions_of(self, patient: int) -> Emissions:
        return self.noisy if self.is_noisy[patient] else self.ordinary

    def likelihoods(self, hets: Heterozygotes, room: np.ndarray) -> Likelihoods:
        table = self.emissions_of(hets.patient).table
        rows = _table_rows(self.calls[hets.patient], hets.snps, table.shape[1])
        return Likelihoods(table.reshape(-1, N_STATES), rows)

    def hiding(self, hidden: np.ndarray) -> "HardCalls":
        return replace(self, ordinary=self.ordinary.hiding(hidden), noisy=self.noisy.hiding(hidden))

    @property
    def masked(self) -> np.ndarray:
        return self.ordinary.masked * Mask.OFTEN_HOMOZYGOUS

    @property
    def shown(self) -> np.ndarray:
        return self.ordinary.shown

    @property
    def sizes(self) -> np.ndarray:
        return self.ordinary.sizes

    def departures(self, hets: Heterozygotes, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        emissions, snps = self.emissions_of(hets.patient), hets.snps[chosen]
        residuals = _residuals(emissions.residuals, self.calls[hets.patient][chosen], snps)
        slopes = emissions.slopes.take(snps)
        return residuals * slopes, slopes

    def segments(self, hets: Heterozygotes, posteriors: np.ndarray) -> list[Segment]:
        calls, table = self.calls[hets.patient], self.emissions_of(hets.patient).residuals

        @cache  # most tumors have no stretch to ask for them
        def agreements() -> np.ndarray:
            return _agreements(_residuals(table, calls, hets.snps), hets.crossings)

        return call_segments(posteriors, STRENGTHS, calls, agreements)

    def fitted(self, patients: Patients, b_is_commoner: np.ndarray) -> "HardCalls":
        """Fit the emissions by incremental EM, since plain EM converges slowly here.

        An M step follows each half of the tumors, and the second visit to a half is over-relaxed.
        """
        halves, counts = (patients[::2], patients[1::2]), []
        fitted = self._from(*self._count(halves[1], None), b_is_commoner)
        for half in halves:
            is_noisy, of_half = fitted._count(half, _Strays.of(fitted.ordinary, b_is_commoner))
            counts.append(of_half)
            fitted = self._from(is_noisy, reduce(np.add, counts), b_is_commoner)
        for i, half in enumerate(halves):
            is_noisy, of_half = fitted._count(half, None)
            counts[i] = np.maximum(2 * of_half - counts[i], 0)
            fitted = self._from(is_noisy, counts[0] + counts[1], b_is_commoner)
        return fitted

    def _from(
        self, is_noisy: np.ndarray, counts: np.ndarray, b_is_commoner: np.ndarray
    ) -> "HardCalls":
        ordinary = noisy = fit_emissions(counts[0], b_is_commoner, np.zeros_like(b_is_commoner))
        if is_noisy.any():
            noisy = fit_emissions(counts[1], b_is_commoner, ordinary.masked)
        return HardCalls(self.calls, is_noisy, ordinary, noisy)

    def _count(self, patients: Patients, strays: _Strays | None) -> tuple[np.ndarray, np.ndarray]:
        """Who is noisy, and the (ordinary or noisy, calls, SNPs, states) expected tumors.

        The tumors are sorted anew only if there are `strays`.
        """
        is_noisy, shape = self.is_noisy.copy(), self.ordinary.table.shape

        def count(batch: Patients) -> dict[int, np.ndarray]:
            counts: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(shape, np.float32))
            for hets, posteriors, seen in posteriors_and_likelihoods(batch, self):
                if strays:
                    found = _stray_calls(posteriors, self.calls[hets.patient], hets.snps, strays)
                    is_noisy[hets.patient] = _is_noisy(found)
                _tally(posteriors, seen.rows, counts[int(is_noisy[hets.patient])])
            return counts

        counts = np.zeros((2, *shape), np.float32)
        for of_batch in by_batch(count, patients):
            for kind, of_kind in of_batch.items():
                counts[kind] += of_kind
        return is_noisy, counts
