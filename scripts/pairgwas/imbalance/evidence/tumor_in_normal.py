"""Estimate how much of each normal is its tumor sample's DNA, and take that out of its shares.

Such a normal has a share of its tumor's imbalance. Left in, that would pass for the sites' bias or
for a duplication, and would show in the negative control. Where the tumor is clearly imbalanced
over megabases, the share is the slope of the normal's departures from balance on the tumor's.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.threads import in_threads
from pairgwas.imbalance.artifacts.masks import Mask
from pairgwas.imbalance.by_patient import ByPatient
from pairgwas.imbalance.evidence.allelic_data import AllelicData, by_allele
from pairgwas.imbalance.evidence.normal_sites import Sites, shares_and_weights
from pairgwas.imbalance.evidence.shrinkage import shrunk
from pairgwas.imbalance.hmm.heterozygotes import Patients

# A stretch is far longer than a germline duplication, which both tissues have in full.
_STRETCH_BASES, _STRETCH_SITES = 2_000_000, 20
_LEAST_DEPARTURE = 0.12  # of a share from 1/2; under it, the samples' shared biases would weigh in
_NEGLIGIBLE, _MOST_SHARE, _FEW_NORMALS = 0.02, 0.5, 0.02
_MOST_ERROR, _WORTH_NAMING, _CLEAR_Z = 0.05, 0.04, 3


@kernel
def _slope(
    normal: tuple[np.ndarray, np.ndarray],
    tumor: tuple[np.ndarray, np.ndarray],
    snps: np.ndarray,
    means: np.ndarray,
    positions: np.ndarray,
) -> tuple[float, float]:
    """The slope's score and information, from shares with their weights. A NaN mean is left out."""
    score = information = products = squares = weight = 0.0
    first = n = 0
    for t, snp in enumerate(snps):
        if normal[1][t] > 0 and tumor[1][t] > 1 and not np.isnan(means[snp]):
            depth, departure = normal[1][t], tumor[0][t] - means[snp]
            products += depth * (normal[0][t] - means[snp]) * departure
            squares += depth * (departure**2 - tumor[0][t] * (1 - tumor[0][t]) / (tumor[1][t] - 1))
            weight, n = weight + depth, n + 1
        if n >= _STRETCH_SITES and positions[snp] - positions[snps[first]] >= _STRETCH_BASES:
            if squares > _LEAST_DEPARTURE**2 * weight:
                score, information = score + 4 * products, information + 4 * squares
            products = squares = weight = 0.0
            first, n = t, 0
    return score, information


def measure_tumor_in_normals(
    allelic: AllelicData,
    sites: Sites,
    biases: np.ndarray,
    patients: Patients,
    positions: np.ndarray,
) -> np.ndarray:
    """(patients, score or information). Their ratio is the share, and they add over chromosomes.

    `biases` are the normals' reference biases, toward ALT, in logits.
    """
    means = np.where(sites.masked == Mask.NONE, expit(sites.offsets), np.nan)

    def of_patient(patient: int) -> tuple[float, float]:
        snps = patients.snps[patient]
        normal = shares_and_weights(allelic.normals[patient], snps, sites.weights)
        tumor = shares_and_weights(allelic.tumors[patient], snps, sites.weights)
        normal[0][:] -= biases[patient] / 4 * sites.toward_alt.take(snps)
        return _slope(normal, tumor, snps, means, positions)

    return np.array(list(in_threads(of_patient, patients.numbers)))


def _unmixed(normal: np.ndarray, tumor: np.ndarray, share: float) -> np.ndarray:
    """The counts of a pure normal, with as many reads as the difference is worth."""
    n, m = normal.sum(axis=1, dtype=float), tumor.sum(axis=1, dtype=float)
    mixed, of_tumor = normal[:, 1] / np.maximum(n, 1), tumor[:, 1] / np.maximum(m, 1)
    pure = np.clip((mixed - share * of_tumor) / (1 - share), 0, 1)
    total = np.rint((1 - share) ** 2 * n * m / (m + share**2 * n + 1))
    of_b = np.rint(pure * total)
    return np.column_stack([total - of_b, of_b]).astype(np.uint16).view(np.uint32)[:, 0]


def without_tumor(allelic: AllelicData, patients: Patients, measured: np.ndarray) -> AllelicData:
    """The same object, if too few normals have any to move a fit."""
    shares = np.minimum(shrunk(measured[:, 0], measured[:, 1], np.ones(len(patients))), _MOST_SHARE)
    if (shares > _NEGLIGIBLE).mean() < _FEW_NORMALS:
        return allelic
    normals = ByPatient.zeros(allelic.normals.starts, np.dtype(np.uint32))
    for patient, share in zip(patients.numbers, shares, strict=True):
        normal = allelic.normals[patient]
        if share > _NEGLIGIBLE:
            normal = _unmixed(by_allele(normal), by_allele(allelic.tumors[patient]), share)
        normals[patient] = normal
    return replace(allelic, normals=normals)


def estimated_shares(tumors: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """From FITTED_TUMORS, by patient: the normal's share over the genome, or NaN if its tumor
    cannot tell; and whether it is clear."""
    sums = tumors.groupby("patient").sum(numeric_only=True)
    score, information = sums["tumor_in_normal_score"], sums["tumor_in_normal_information"]
    information = information.where(information >= _MOST_ERROR**-2)
    shares = np.clip(score / information, 0, 1)
    return shares, shares - _CLEAR_Z / np.sqrt(information) >= _WORTH_NAMING
