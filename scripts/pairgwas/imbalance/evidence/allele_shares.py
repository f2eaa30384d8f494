"""The HMM's emissions for read depths or BAF, and the passes that fit their parameters.

logit(B's share) = the site's offset + the sample's reference bias + the state's imbalance. Each
pass compares every share with what the HMM predicts from the neighboring sites alone, and updates
the offsets and biases by a scoring step. Each sample also has an overdispersion, which divides its
effective depth.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from pairgwas.core.compiled.jit import kernel, vector_kernel
from pairgwas.core.compiled.lanes import lane_sum
from pairgwas.imbalance.artifacts.masks import Mask
from pairgwas.imbalance.by_patient import ByPatient
from pairgwas.imbalance.evidence import normal_sites
from pairgwas.imbalance.evidence.allelic_data import AllelicData
from pairgwas.imbalance.evidence.normal_sites import Sites, fit_sites, shares_and_weights
from pairgwas.imbalance.evidence.share_likelihoods import (
    EXPECTED_SHARES,
    fill_from_baf,
    fill_from_reads,
    grid_row,
)
from pairgwas.imbalance.evidence.shrinkage import shrunk
from pairgwas.imbalance.evidence.tumor_in_normal import measure_tumor_in_normals, without_tumor
from pairgwas.imbalance.hmm.heterozygotes import (
    Heterozygotes,
    Likelihoods,
    Patients,
    posteriors_and_likelihoods,
    summed_by_batch,
)
from pairgwas.imbalance.hmm.sides import load_states, same_in_all_states
from pairgwas.imbalance.hmm.states import BALANCED, LOGIT_STRENGTHS, N_STATES, fitted_prior
from pairgwas.imbalance.segments import Segment, share_segments

_BETWEEN_STRENGTHS = 0.2  # a true imbalance misses the nearest strength by about this share of it
_BIAS_VARIANCE, _IMAGINED_SITES = 0.1**2, 20
_MOST_SHIFT, _NOISY_SAMPLE, LEAST_GROUP = 0.5, 1.8, 20
_PASSES, _PASSES_FOR_REF = 2, 3
_MOST_Z, _NOISY_RATIO, _NOISY_Z = 4.0, 2.5, 4.0
_SWITCH_COST = 9.0  # in chi-square, which makes a switch 1 in 90
_SCORE, _INFORMATION, _SQUARES, _SAMPLES, _FOR_ALT = _SITE_SUMS = range(5)
_STEP_FOR_PRIOR = 16


@kernel
def _adjust(
    weights: np.ndarray, snps: np.ndarray, of_sites: np.ndarray, bias: float, dispersion: float
) -> np.ndarray:
    """Mask and deflate one sample's `weights` in place; return its rows of EXPECTED_SHARES."""
    rows, trust = np.empty(len(snps), np.uint32), 1 / dispersion
    logits = np.empty(len(snps))
    for t, snp in enumerate(snps):
        logits[t] = of_sites[snp, 0] + bias * of_sites[snp, 1]
        weights[t] *= of_sites[snp, 2] * trust
    for t in range(len(snps)):  # a loop of its own, so that it runs in vector lanes
        rows[t] = grid_row(logits[t])
    return rows


@kernel
def _predictions(
    shares: np.ndarray, rows: np.ndarray, posteriors: np.ndarray, likelihoods: np.ndarray
) -> np.ndarray:
    """Per heterozygote: the mean and mean square of the share that its neighbors alone predict,
    its squared distance from the fitted states' shares, and the share if it were balanced."""
    found = np.empty((4, len(shares)), np.float32)
    for t, row in enumerate(rows):
        expected, posterior = load_states(EXPECTED_SHARES, row), load_states(posteriors, t)
        chances = posterior / load_states(likelihoods, t)
        gaps, total = same_in_all_states(shares[t]) - expected, lane_sum(chances)
        found[0, t] = lane_sum(chances * expected) / total
        found[1, t] = lane_sum(chances * expected * expected) / total
        found[2, t], found[3, t] = lane_sum(posterior * gaps * gaps), EXPECTED_SHARES[row, BALANCED]
    return found


@vector_kernel
def _offset_terms(
    shares: np.ndarray, weights: np.ndarray, predictions: np.ndarray, is_reads: bool
) -> np.ndarray:
    """Per heterozygote: the score and information for its site's offset, its squared z, and its
    chi-square about the fitted states. A loop of its own, so that it runs in vector lanes."""
    terms = np.empty((4, len(shares)), np.float32)
    for t in range(len(shares)):
        mean, square = np.float64(predictions[0, t]), np.float64(predictions[1, t])
        misfit, balanced = predictions[2, t], predictions[3, t]
        slope, residual = mean - square, shares[t] - mean
        noise = (slope if is_reads else 0.25) / weights[t]
        coarseness = _BETWEEN_STRENGTHS**2 * max(square - balanced * (2 * mean - balanced), 0.0)
        variance = noise + coarseness + max(square - mean**2, 0.0)
        # A share that plainly mirrors the prediction shows an error of phase, and not of the site.
        mirrored = shares[t] - (2 * balanced - mean)
        residual = mirrored if residual**2 - mirrored**2 > _SWITCH_COST * variance else residual
        scale = 1 / np.sqrt(variance)
        z = min(max(residual * scale, -_MOST_Z), _MOST_Z)
        # If the neighbors leave the side open, a preference would pass for an offset.
        settled = (noise + coarseness) * scale**2
        terms[0, t], terms[1, t] = settled * z * slope * scale, settled * (slope * scale) ** 2
        terms[2, t], terms[3, t] = z**2, min(misfit / (noise + coarseness), _MOST_Z**2)
    return terms


@kernel
def _add_terms(
    terms: np.ndarray,
    weights: np.ndarray,
    snps: np.ndarray,
    toward_alt: np.ndarray,
    bias: float,
    of_sites: np.ndarray,
) -> tuple[float, float, float, float]:
    """Add one sample's scores for the sites' offsets to `of_sites`.

    Returns the score and information for its reference bias, and its chi-square about the fitted
    states with the number of terms.
    """
    bias_score = bias_information = squares = n = 0.0
    for t, snp in enumerate(snps):
        if weights[t] == 0:
            continue
        score, information = terms[0, t], terms[1, t]
        of_sites[snp, _SCORE] += score
        of_sites[snp, _INFORMATION] += information
        of_sites[snp, _SQUARES] += terms[2, t]
        of_sites[snp, _SAMPLES] += 1
        of_sites[snp, _FOR_ALT] += bias * (score + information * bias * toward_alt[snp])
        bias_score += score * toward_alt[snp]
        bias_information += information * toward_alt[snp] ** 2
        squares, n = squares + terms[3, t], n + 1
    return bias_score, bias_information, squares, n


@dataclass(frozen=True)
class _Seen(Likelihoods):
    """With what they were made from."""

    shares: np.ndarray
    weights: np.ndarray
    grid_rows: np.ndarray


@dataclass(frozen=True)
class AlleleShares:
    """Emissions for one tissue of AllelicData. `sites` are as the normals have them.

    Per SNP: offsets, toward_alt (from -1 to 1) and masked. Per patient: biases (toward ALT, in
    logits) and dispersions. prior: of the HMM's states.
    """

    allelic: ByPatient
    sites: Sites
    offsets: np.ndarray
    toward_alt: np.ndarray
    masked: np.ndarray
    biases: np.ndarray
    dispersions: np.ndarray
    prior: np.ndarray
    usual_dispersion: float = 1
    sizes = LOGIT_STRENGTHS  # how far each strength moves a heterozygote's data, on any scale
    # Neighboring sites share reads, and so errors. A strength is a shift of an allele's share.
    has_independent_errors, has_logit_strengths = False, True

    @classmethod
    def unfitted(cls, allelic: ByPatient, sites: Sites) -> "AlleleShares":
        of_sites = sites.offsets, sites.toward_alt, sites.masked
        of_patients = np.zeros(len(allelic)), np.ones(len(allelic))
        return cls(allelic, sites, *of_sites, *of_patients, fitted_prior(np.zeros(N_STATES)))

    @property
    def is_noisy(self) -> np.ndarray:
        return self.dispersions > _NOISY_SAMPLE * self.usual_dispersion

    @property
    def shown(self) -> np.ndarray:
        """(A or B, SNPs): how readily each allele shows."""
        return expit([-self.offsets, self.offsets])

    @property
    def alt_logits(self) -> np.ndarray:
        """Per patient, the logit of ALT's share at a usual site where the sample is balanced."""
        sides = self.toward_alt * (self.masked == Mask.NONE)
        return self.biases + np.sum(self.offsets * sides) / (np.sum(sides**2) + 1)

    @cached_property
    def _of_sites(self) -> np.ndarray:
        is_unmasked = self.masked == Mask.NONE
        return np.stack([self.offsets, self.toward_alt, is_unmasked], axis=1, dtype=np.float32)

    @cached_property
    def _own_rows(self) -> np.ndarray:
        return np.arange(len(self.offsets), dtype=np.uint32)

    def _seen(
        self, hets: Heterozygotes, chosen: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per heterozygote: B's share, its weight, and its row of EXPECTED_SHARES."""
        both, snps = self.allelic[hets.patient][chosen], hets.snps[chosen]
        shares, weights = shares_and_weights(both, snps, self.sites.weights)
        of_sample = self.biases[hets.patient], self.dispersions[hets.patient]
        return shares, weights, _adjust(weights, snps, self._of_sites, *of_sample)

    def likelihoods(self, hets: Heterozygotes, room: np.ndarray) -> _Seen:
        seen = self._seen(hets)
        (fill_from_reads if self.sites.weights is None else fill_from_baf)(*seen, room)
        return _Seen(room, self._own_rows[: len(room)], *seen)

    def hiding(self, hidden: np.ndarray) -> "AlleleShares":
        """With the data of these SNPs left out."""
        return replace(self, masked=np.where(hidden, Mask.LOCAL_BIAS, self.masked))

    def departures(self, hets: Heterozygotes, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each `chosen` one: its z toward B under balance, and what a size of 1 adds."""
        shares, weights, rows = self._seen(hets, chosen)
        roots = np.sqrt(weights)
        z = 2 * (shares - EXPECTED_SHARES[:, BALANCED].take(rows)) * roots
        return np.clip(z, -_MOST_Z, _MOST_Z), roots / 2

    def segments(self, hets: Heterozygotes, posteriors: np.ndarray) -> list[Segment]:
        """The stretches in which the tumor is detected as imbalanced."""
        shares, weights, rows = self._seen(hets)
        balanced = EXPECTED_SHARES[:, BALANCED].take(rows)
        even = shares / (shares + (1 - shares) * balanced / (1 - balanced))
        is_reads = self.sites.weights is None
        return share_segments(posteriors, LOGIT_STRENGTHS, even, weights, is_reads)

    def fitted(self, patients: Patients, passes: int) -> "AlleleShares":
        fitted = self
        for _ in range(passes):
            fitted = fitted._refitted(patients)
        return fitted

    def _refitted(self, patients: Patients) -> "AlleleShares":
        of_samples, is_reads = np.zeros((len(self.allelic), 4)), self.sites.weights is None
        in_states = np.zeros((len(self.allelic), N_STATES))

        def add_up(group: Patients) -> np.ndarray:
            sums = np.zeros((len(self.offsets), len(_SITE_SUMS)), np.float32)
            for hets, posteriors, seen in posteriors_and_likelihoods(group, self):
                predictions = _predictions(seen.shares, seen.grid_rows, posteriors, seen.table)
                terms = _offset_terms(seen.shares, seen.weights, predictions, is_reads)
                of_sample = hets.snps, self.toward_alt, self.biases[hets.patient]
                of_samples[hets.patient] = _add_terms(terms, seen.weights, *of_sample, sums)
                some = posteriors[::_STEP_FOR_PRIOR]
                in_states[hets.patient] = some.sum(axis=0) / max(len(some), 1)
            return sums

        score, information, squares, n, for_alt = summed_by_batch(add_up, patients).T.astype(float)
        shifts = self.offsets - self.sites.offsets
        shifts = shrunk(score + information * shifts, information, self.toward_alt)
        most_squares = np.maximum(_NOISY_RATIO * n, n + _NOISY_Z * np.sqrt(2 * n + 20))
        faults = {
            Mask.SKEWED_IN_TUMORS: np.abs(shifts) > _MOST_SHIFT,
            Mask.NOISY: squares - score**2 / (information + 1e-9) > most_squares,
        }
        masked = np.select(list(faults.values()), list(faults), Mask.NONE)

        score, information, squares, n = of_samples.T
        biases = (score + information * self.biases) / (information + 1 / _BIAS_VARIANCE)
        # What all samples share has gone into the sites' offsets.
        biases -= np.sum(biases * information) / (information.sum() + 1)
        misfits = (squares + _IMAGINED_SITES) / (n + _IMAGINED_SITES)
        dispersions = np.maximum(self.dispersions * misfits, 1)
        return replace(
            self,
            offsets=self.sites.offsets + shifts,
            toward_alt=self.sites.with_evidence_for_alt(for_alt),
            masked=np.where(self.masked == Mask.NONE, masked, self.masked),
            biases=biases,
            dispersions=dispersions,
            usual_dispersion=np.median(dispersions[patients.numbers]),
            prior=fitted_prior(in_states.sum(axis=0)),
        )


_Groups = list[tuple[Patients, AlleleShares]]


def _in_groups(first: AlleleShares, patients: Patients) -> _Groups:
    """Finish the fit from its `first` pass. Overdispersed tumors, as on a faulty plate, may share
    their biases, so they get site offsets of their own if there are enough of them."""
    is_noisy = first.is_noisy[patients.numbers]
    groups = [patients[~is_noisy], patients[is_noisy]]
    if min(map(len, groups)) < LEAST_GROUP:
        return [(patients, first.fitted(patients, _PASSES - 1))]
    start = AlleleShares.unfitted(first.allelic, first.sites)
    start = replace(start, dispersions=first.dispersions)
    return [(group, start.fitted(group, _PASSES)) for group in groups]


def _fit_normals(
    allelic: AllelicData, patients: Patients, positions: np.ndarray
) -> tuple[AlleleShares, Sites]:
    """Where the input does not name REF, it takes more passes to learn it from the biases."""
    sites, passes = fit_sites(allelic, patients), 1 if allelic.toward_alt.all() else _PASSES_FOR_REF
    normals = AlleleShares.unfitted(allelic.normals, sites).fitted(patients, passes)
    masked = np.where(normals.masked == Mask.NOISY, Mask.NOISY, sites.masked)
    sites = Sites(normals.offsets, sites.weights, normals.toward_alt, masked)
    return normals, normal_sites.mask_duplications(sites, allelic, patients, positions)


def fit_shares(
    allelic: AllelicData, patients: Patients, positions: np.ndarray
) -> tuple[_Groups, AlleleShares, np.ndarray]:
    """The groups of tumors, the normals as a negative control, and measure_tumor_in_normals."""
    normals, sites = _fit_normals(allelic, patients, positions)
    tumor_in_normals = measure_tumor_in_normals(allelic, sites, normals.biases, patients, positions)
    if (pure := without_tumor(allelic, patients, tumor_in_normals)) is not allelic:
        normals, sites = _fit_normals(pure, patients, positions)
    first = AlleleShares.unfitted(allelic.tumors, sites).fitted(patients, 1)
    control = replace(normals, masked=sites.masked, prior=first.prior)
    return _in_groups(first, patients), control, tumor_in_normals
