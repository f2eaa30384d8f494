"""What the normals' depths or BAF say of each site: its bias, its noise, and whether to mask it.

Duplications and paralogs tilt a site in every tissue. Neighbors share them, so only the normals
can expose them.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.ranges import offsets_of
from pairgwas.imbalance.artifacts.masks import Mask
from pairgwas.imbalance.evidence.allelic_data import AllelicData
from pairgwas.imbalance.evidence.shrinkage import shrunk
from pairgwas.imbalance.hmm.heterozygotes import Patients, summed_by_batch
from pairgwas.imbalance.hmm.states import READ_CORRELATION
from pairgwas.io.store.fields import BAF, DEPTHS

_USUAL_BAF_VARIANCE, _IMAGINED_NORMALS = 0.04**2, 10
_MOST_OFFSET = {DEPTHS: 0.6, BAF: 1.2}  # a probe's two alleles can differ in brightness
_MOST_STRAY, _DUPLICATION_Z = 0.05, 3.0
_MARKED_NEARBY, _NEAR_SITES, _NEAR_BASES = 4, 12, 20_000
# Closer sites share their fragments, and so their noise.
_FRAGMENT, _NEIGHBORS, _REACH = 1000, 2, 30
# With REF unknown: half the log odds that B is REF, for each logit of the site's bias toward B.
_REF_PER_OFFSET = 2.0


@dataclass(frozen=True)
class Sites:
    """Per SNP. offsets: the logit of B's share in a balanced heterozygote.

    weights: the reads that a BAF is worth; None for depths.
    toward_alt: the chance that B is ALT, less the chance that it is REF.
    """

    offsets: np.ndarray
    weights: np.ndarray | None
    toward_alt: np.ndarray
    masked: np.ndarray

    def with_evidence_for_alt(self, half_log_ratios: np.ndarray) -> np.ndarray:
        """A new `toward_alt`. What is certain stays so."""
        with np.errstate(divide="ignore"):
            return np.tanh(np.arctanh(self.toward_alt) + half_log_ratios)


@kernel
def shares_and_weights(
    both: np.ndarray, snps: np.ndarray, baf_weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """B's share at each heterozygote, and its effective depth under a beta-binomial model."""
    shares, weights = np.empty(len(snps), np.float32), np.empty(len(snps), np.float32)
    one, correlation, halves = np.float32(1), np.float32(READ_CORRELATION), both.view(np.uint16)
    for t in range(len(snps)):
        total = np.float32(halves[2 * t]) + np.float32(halves[2 * t + 1])
        shares[t] = np.float32(halves[2 * t + 1]) / (total if total > one else one)
        if baf_weights is None:
            weights[t] = total / (one + correlation * (total - one))
        else:
            weights[t] = baf_weights[snps[t]] * (total > 0)
    return shares, weights


@kernel
def _add_moments(
    shares: np.ndarray, weights: np.ndarray, snps: np.ndarray, sums: np.ndarray
) -> None:
    for t, snp in enumerate(snps):
        share, weight = shares[t], weights[t]
        sums[snp, 0] += weight > 0
        sums[snp, 1] += weight
        sums[snp, 2] += weight * share
        sums[snp, 3] += weight * (share * share)


def _moments(allelic: AllelicData, patients: Patients) -> np.ndarray:
    """Per SNP: the normals with data, and sums of weight times the share to the 0, 1 and 2."""
    even = np.ones(len(allelic.stray), np.float32) if allelic.call_field is BAF else None

    def add_up(batch: Patients) -> np.ndarray:
        sums = np.zeros((len(allelic.stray), 4))
        for patient in batch.numbers:
            snps = batch.snps[patient]
            _add_moments(*shares_and_weights(allelic.normals[patient], snps, even), snps, sums)
        return sums

    return summed_by_batch(add_up, patients).T


def _baf_weights(n: np.ndarray, squares: np.ndarray) -> np.ndarray:
    freedom, imagined = np.maximum(n - 1, 0), _IMAGINED_NORMALS
    usual = (squares.sum() + imagined * _USUAL_BAF_VARIANCE) / (freedom.sum() + imagined)
    variances = (squares + imagined * usual) / (freedom + imagined)
    return (0.25 / np.maximum(variances, _USUAL_BAF_VARIANCE / 16)).astype(np.float32)


@kernel
def _departures(
    shares: np.ndarray, weights: np.ndarray, snps: np.ndarray, of_sites: np.ndarray
) -> np.ndarray:
    """A normal's z at each heterozygote, less what its own reference bias explains."""
    z, sides, products, squares = np.empty(len(snps)), np.empty(len(snps)), 0.0, 1.0
    for t, snp in enumerate(snps):
        scale = 2 * np.sqrt(weights[t]) * of_sites[snp, 2]
        z[t] = min(max((shares[t] - of_sites[snp, 0]) * scale, -3.0), 3.0)
        sides[t] = of_sites[snp, 1] * scale
        products, squares = products + z[t] * sides[t], squares + sides[t] ** 2
    for t in range(len(z)):
        z[t] -= sides[t] * (products / squares)
    return z


@kernel
def _add_products(
    z: np.ndarray, snps: np.ndarray, crossings: np.ndarray, positions: np.ndarray, sums: np.ndarray
) -> None:
    """Each z times its neighbors', signed by the phase.

    The normal's own mean is taken off, since one that is mosaic, or mixed with its tumor, is
    imbalanced along whole chromosomes.
    """
    products, exposures = np.zeros(len(z)), np.zeros(len(z))
    for t in range(len(z)):
        correlation, found = 1.0, 0
        for back in range(1, min(t + 1, _REACH)):
            earlier = np.uint64(t - back)
            correlation *= 1 - 2 * crossings[np.uint64(t - back + 1)]
            if positions[t] - positions[earlier] >= _FRAGMENT:
                product = correlation * z[t] * z[earlier]
                exposure = correlation**2 * (z[t] != 0) * (z[earlier] != 0)
                products[t], products[earlier] = products[t] + product, products[earlier] + product
                exposures[t] += exposure
                exposures[earlier] += exposure
                found += 1
                if found == _NEIGHBORS:
                    break
    usual = products.sum() / (exposures.sum() + 1e-9)
    for t, snp in enumerate(snps):
        product = products[t] - usual * exposures[t]
        sums[snp, 0] += product
        sums[snp, 1] += product**2


def _is_among(marked: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """In dense data, the few sites of a duplication that escape the test would add up to a hit."""
    rows, so_far = np.arange(len(marked)), offsets_of(marked)
    first = np.maximum(rows - _NEAR_SITES, np.searchsorted(positions, positions - _NEAR_BASES))
    stop = np.minimum(rows + _NEAR_SITES + 1, np.searchsorted(positions, positions + _NEAR_BASES))
    return so_far[stop] - so_far[first] >= _MARKED_NEARBY


def mask_duplications(
    sites: Sites, allelic: AllelicData, patients: Patients, positions: np.ndarray
) -> Sites:
    """Mask the sites where the normals' imbalance is correlated along the haplotype."""
    of_sites = np.column_stack([expit(sites.offsets), sites.toward_alt, sites.masked == Mask.NONE])

    def add_up(batch: Patients) -> np.ndarray:
        sums = np.zeros((len(positions), 2))
        for hets in batch:
            seen = shares_and_weights(allelic.normals[hets.patient], hets.snps, sites.weights)
            z = _departures(*seen, hets.snps, of_sites)
            _add_products(z, hets.snps, hets.crossings, positions.take(hets.snps), sums)
        return sums

    sums = summed_by_batch(add_up, patients).T
    is_tilted = sums[0] > _DUPLICATION_Z * np.sqrt(sums[1])
    is_tilted = (is_tilted | _is_among(is_tilted, positions)) & (sites.masked == Mask.NONE)
    return replace(sites, masked=np.where(is_tilted, Mask.DUPLICATED, sites.masked))


def fit_sites(allelic: AllelicData, patients: Patients) -> Sites:
    n, weight, first, second = _moments(allelic, patients)
    means = np.divide(first, weight, out=np.full(len(n), 0.5), where=weight > 0)
    weights = _baf_weights(n, second - first * means) if allelic.call_field is BAF else None
    information = weight * (1 if weights is None else weights) / 4
    estimates = logit(np.clip(means, 0.02, 0.98))
    offsets = shrunk(estimates * information, information, allelic.toward_alt)

    guesses = np.tanh(-_REF_PER_OFFSET * offsets)
    faults = {
        Mask.STRAY_READS: allelic.stray > _MOST_STRAY,
        Mask.SKEWED_IN_NORMALS: np.abs(offsets) > _MOST_OFFSET[allelic.call_field],
    }
    masked = np.select(list(faults.values()), list(faults), Mask.NONE)
    toward_alt = np.where(allelic.toward_alt, allelic.toward_alt, guesses)
    return Sites(offsets, weights, toward_alt, masked)
