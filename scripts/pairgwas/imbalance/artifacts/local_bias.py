"""Test each lead SNP against its flanks, to tell a local bias from a preference of the tumors.

A capture bias, a germline duplication or faulty mapping can tilt one haplotype over tens of
kilobases, in either tissue, and no site there stands out from its neighbors. But a tumor's
imbalance is megabases long. So the tumors whose flanks are balanced are controls, with no need of
phase across the gap. Under a true preference, they have no more of the favored haplotype around
the lead than a faint imbalance, which the flanks might have missed, would give them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.memory.scratch import Rows
from pairgwas.imbalance.fitted import D_SCALE
from pairgwas.imbalance.groups import Fitted
from pairgwas.imbalance.hmm.forward_backward import toward_b
from pairgwas.imbalance.hmm.heterozygotes import (
    Patients,
    by_batch,
    posteriors_and_likelihoods,
)
from pairgwas.imbalance.hmm.states import BALANCED, TOWARD_A, TOWARD_B

NEIGHBORHOOD = 150_000  # bases on each side
LEAD_Z = 3.29  # p = 0.001
_REACHES = np.array([15_000, 40_000, 80_000, NEIGHBORHOOD])
_MOST_Z, _LEAST_CONTROLS = 3.0, 10  # fewer controls could not reach that z
_TILT_ALLOWED = 1.25  # times the lead's own, since the fit of the sites can absorb some of that
_UNSEEN = 0.4  # an imbalance of this share of the least strength passes for balance
_IMAGINED_SQUARES = 0.5  # so that tiny values of d prove nothing
_PRIOR_FACTORS, _PLAUSIBLE = 2.0 ** np.arange(9), 2.0
# Where phase is poor, the flanks keep a small share of a true lead's z. Their own z can confirm it.
_SHARE_TO_CONFIRM, _Z_TO_CONFIRM = 0.6, 2.5
Groups = Sequence[tuple[Patients, Fitted]]


@dataclass(frozen=True)
class FlankTests:
    """Per SNP, as for the lead that it lies near. is_checked: whether the flanks could tell."""

    is_biased: np.ndarray
    is_checked: np.ndarray


def _neighborhoods(z: np.ndarray, all_d: Rows, positions: np.ndarray) -> dict[int, slice]:
    """The leads, best first, each with the rows around it. No better lead accounts for one."""
    around, is_open = {}, np.abs(z) > LEAD_Z
    strong = np.flatnonzero(is_open)
    for snp in strong[np.argsort(-np.abs(z[strong]), kind="stable")]:
        if is_open[snp]:
            bounds = positions[snp] - NEIGHBORHOOD, positions[snp] + NEIGHBORHOOD + 1
            around[snp] = rows = slice(*np.searchsorted(positions, bounds))
            near = rows.start + np.flatnonzero(is_open[rows])
            d = all_d[rows][np.r_[snp, near] - rows.start].astype(float)
            d /= np.linalg.norm(d, axis=1, keepdims=True)
            r = (d[1:] * d[0]).sum(axis=1)
            is_open[near] = np.sign(z[near]) * (z[near] - r * z[snp]) > LEAD_Z
    return around


@kernel
def _along_haplotype(
    departures: tuple[np.ndarray, np.ndarray],
    snps: np.ndarray,
    crossings: np.ndarray,
    positions: np.ndarray,
    leads: np.ndarray,
) -> np.ndarray:
    """(leads, reaches, 3): a score test for an excess of the haplotype with B at the lead.

    The three are the score, its information and its squared terms. `leads` index `snps`.
    """
    (z, slopes), sums = departures, np.zeros((len(leads), len(_REACHES), 3))
    for i, lead in enumerate(leads):
        for step in (-1, 1):
            t, correlation = lead + max(step, 0), 1.0
            while 0 <= t < len(snps):
                gap = abs(positions[snps[t]] - positions[snps[lead]])
                if gap > NEIGHBORHOOD:
                    break
                if t != lead:
                    correlation *= 1 - 2 * crossings[t - min(step, 0)]
                slope = correlation * slopes[t]
                for reach in range(np.searchsorted(_REACHES, gap), len(_REACHES)):
                    sums[i, reach, 0] += slope * z[t]
                    sums[i, reach, 1] += slope**2
                    sums[i, reach, 2] += (slope * z[t]) ** 2
                t += step
    return sums


def _heterozygotes(
    leads: np.ndarray,
    is_near: np.ndarray,
    positions: np.ndarray,
    evidence: Fitted,
    of_flanks: Fitted,
    patients: Patients,
) -> tuple[pd.DataFrame, np.ndarray]:
    """For each lead's heterozygotes: what the flanks say, and the sums around the lead."""
    found = []
    for hets, posteriors, _ in posteriors_and_likelihoods(patients, of_flanks):
        near = np.flatnonzero(is_near.take(hets.snps))
        snps = hets.snps[near]
        places = np.searchsorted(snps, leads)
        is_heterozygous = np.searchsorted(snps, leads, "right") > places
        places, links = places[is_heterozygous], (snps, hets.crossings[near], positions)
        sums = _along_haplotype(evidence.departures(hets, near), *links, places)
        at = leads[is_heterozygous]
        found.append((at, np.full(len(at), hets.patient), posteriors[near[places]], sums))
    lead, patient, states, sums = map(np.concatenate, zip(*found, strict=True))
    strengths, sizes = states[:, TOWARD_B] + states[:, TOWARD_A], evidence.sizes
    flanks = {
        "lead": lead,
        "patient": patient,
        "d": toward_b(states),
        "imbalanced": 1 - states[:, BALANCED].astype(float),
        "size": (strengths * sizes).sum(axis=1),
        "square": (strengths * sizes**2).sum(axis=1),
        "least": sizes[0],
        "is_independent": evidence.has_independent_errors,
    }
    return pd.DataFrame(flanks), sums


def _z(terms: np.ndarray) -> np.ndarray:
    return terms.sum(axis=0) / np.sqrt(np.square(terms).sum(axis=0) + 1e-12)


def _prior_factor(imbalanced: np.ndarray) -> np.ndarray:
    """Per tumor, what its chances of imbalance are to be multiplied by.

    Weak flanks leave a tumor near the HMM's prior, which is too low where most are imbalanced.
    So the prior odds are raised as far as the cohort's flanks allow.
    """
    totals = 1 + imbalanced[:, None] * (_PRIOR_FACTORS - 1)
    fits = np.log(totals / (1 + _PRIOR_FACTORS)).sum(axis=0)
    chosen = np.flatnonzero(fits > fits.max() - _PLAUSIBLE)[-1]
    return _PRIOR_FACTORS[chosen] / totals[:, chosen]


def _judge(flanks: pd.DataFrame, sums: np.ndarray, d: np.ndarray) -> tuple[bool, bool]:
    """Whether one lead has a local bias, and whether that could have been seen.

    `d` is each tumor's at the lead, with the data around it.
    """
    z, tilt = _z(d), min(abs(d.sum()) / np.square(d).sum(), 1)
    factor, least = _prior_factor(flanks["imbalanced"].to_numpy()), flanks[["least"]].to_numpy()
    imbalanced = factor * flanks["imbalanced"].to_numpy()
    size, square = (factor[:, None] * flanks[[name]].to_numpy() for name in ("size", "square"))
    is_control, (score, information, squares) = imbalanced < 0.5, sums.transpose(2, 0, 1)
    weights = is_control[:, None] / (1 + (square + least**2) * information)
    allowed = min(_TILT_ALLOWED * tilt, 1) * (size + _UNSEEN * least)
    has_excess = _z((np.sign(z) * score - allowed * information) * weights).max() > _MOST_Z

    # The fit of the sites can take up the mean of a bias that only some heterozygotes have. Those
    # still look imbalanced for a short way, or have their false calls in runs.
    short = ((1 - imbalanced) * (np.sign(z) * d - tilt * imbalanced / 2))[is_control]
    runs = (score**2 - squares - square * information**2) * weights**2
    is_suspect = short.sum() > _MOST_Z * np.sqrt(np.square(short).sum() + _IMAGINED_SQUARES)
    is_suspect |= _z(runs[flanks["is_independent"]]).max() > _MOST_Z
    needed = min(_SHARE_TO_CONFIRM * abs(z), _Z_TO_CONFIRM)
    is_confirmed = np.sign(z) * _z(flanks["d"].to_numpy()) >= needed
    is_biased = has_excess or (is_suspect and not is_confirmed)
    return is_biased, is_confirmed or is_control.sum() >= _LEAST_CONTROLS


def compare_with_flanks(
    groups: Groups, z: np.ndarray, all_d: Rows, positions: np.ndarray, masked: np.ndarray
) -> FlankTests:
    """The SNPs' `z` and (SNPs, patients) `all_d` were found without the `masked` SNPs' data."""
    around = _neighborhoods(np.where(masked, 0, z), all_d, positions)
    is_biased, is_checked = np.zeros((2, len(positions)), bool)
    if not around:
        return FlankTests(is_biased, is_checked)
    is_near = np.zeros_like(masked)
    for rows in around.values():
        is_near[rows] = True
    leads = np.array(list(around), np.uint32)
    parts: list[tuple[pd.DataFrame, np.ndarray]] = []
    for patients, fit in groups:
        fits = fit, fit.hiding(masked | is_near)
        parts += by_batch(partial(_heterozygotes, leads, is_near, positions, *fits), patients)
    flanks = pd.concat((rows for rows, _ in parts), ignore_index=True)
    sums, of_lead = np.concatenate([part for _, part in parts]), flanks.groupby("lead").indices
    for lead, rows in reversed(around.items()):  # the best lead has the last word
        tumors = of_lead[lead]
        d = all_d[lead : lead + 1][0, flanks["patient"].to_numpy()[tumors]] / D_SCALE
        fails, is_checked[rows] = _judge(flanks.iloc[tumors], sums[tumors], d)
        is_biased[rows] |= fails
    return FlankTests(is_biased, is_checked)
