"""Fit one chromosome: its sites' faults, and each tumor's imbalance along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.core.memory.scratch import OnDemand, Rows
from pairgwas.imbalance.artifacts.masks import Mask
from pairgwas.imbalance.evidence.allele_shares import AlleleShares
from pairgwas.imbalance.evidence.allelic_data import AllelicSource
from pairgwas.imbalance.groups import Group, fit_groups
from pairgwas.imbalance.phasing.phaser import Phase
from pairgwas.imbalance.posteriors import SEGMENT_COLUMNS, guarded_posteriors, named_sums
from pairgwas.io.store.fields import DEPTHS
from pairgwas.io.store.packing import UNPHASED, as_calls, row_blocks

# A rare allele's phase is little better than a guess, and a masked site has nothing else. So d
# takes this many heterozygotes, at a masked site and at any other.
_LEAST_HETEROZYGOTES = 20, 3


@dataclass(frozen=True)
class ChromosomeFit:
    """What is stored of a fit, still toward the store's allele B and with patients as numbers.

    d: (SNPs, patients) int8, times D_SCALE. snps, tumors and segments: see outputs.SNP_SUMS,
    FITTED_TUMORS and FITTED_SEGMENTS. runs: as in Posteriors.
    """

    d: Rows
    snps: pd.DataFrame
    tumors: pd.DataFrame
    segments: pd.DataFrame
    runs: dict[int, np.ndarray]


def _check(normals: Rows, tumors: Rows, positions: np.ndarray, phase: Phase) -> None:
    if not normals.shape == tumors.shape == phase.first.shape or len(positions) != len(normals):
        raise ValueError("normals, tumors, phase and positions must have the same SNPs and people")
    if not len(positions) or (np.diff(positions) < 0).any():
        raise ValueError("a chromosome needs one SNP or more, in the order of position")
    for rows in row_blocks(normals.shape):
        if ((phase.first[rows] != UNPHASED) & (as_calls(normals[rows]) != 1)).any():
            raise ValueError("the phase is not of these normals: it covers more than heterozygotes")


def _of_sites(groups: list[Group], n_snps: int) -> tuple[np.ndarray, np.ndarray]:
    """Each site's Mask and how readily its alleles show, where most heterozygotes have them."""
    best: np.ndarray = np.zeros(n_snps, int)
    if len(groups) > 1:
        best = np.argmax([group.patients.heterozygotes_by_snp() for group in groups], axis=0)
    rows, fits = np.arange(n_snps), [group.tumors for group in groups]
    masked = np.array([fit.masked for fit in fits])[best, rows]
    return masked, np.array([fit.shown for fit in fits])[best, :, rows].T


def _tumors(group: Group) -> pd.DataFrame:
    fit, patients = group.tumors, group.patients.numbers
    columns = {
        "n_phased": group.patients.n_phased,
        "switch_chance": [hets.switch_chance for hets in group.patients],
        "is_noisy": fit.is_noisy[patients],
    }
    rows = pd.DataFrame(columns, patients).assign(evidence=group.call_field.name)
    if isinstance(fit, AlleleShares) and group.call_field is DEPTHS:
        return rows.assign(alt_logit=fit.alt_logits[patients], dispersion=fit.dispersions[patients])
    return rows.assign(alt_logit=np.nan, dispersion=np.nan)


def _segments(found: list[tuple], positions: np.ndarray) -> pd.DataFrame:
    types = dict.fromkeys(SEGMENT_COLUMNS, "int64") | {"strength": float, "minor_share": float}
    rows = pd.DataFrame(found, columns=SEGMENT_COLUMNS).astype(types | {"favors_b": bool})
    return rows.assign(start=positions[rows["first"]], end=positions[rows["last"]])


def _tumors_detected(segments: pd.DataFrame, n_snps: int) -> np.ndarray:
    """Per SNP, the segments that cover it, whatever the patient's genotype there."""
    opened = np.bincount(segments["first"], minlength=n_snps + 1)
    closed = np.bincount(segments["last"] + 1, minlength=n_snps + 1)
    return np.cumsum(opened - closed)[:-1]


def fit_chromosome(
    normals: Rows,
    tumors: Rows,
    positions: np.ndarray,
    phase: Phase,
    sources: Sequence[AllelicSource] = (),
    kits: np.ndarray | None = None,
) -> ChromosomeFit:
    """`normals` and `tumors` are (SNPs, patients) uint8 copies of B, or MISSING.

    Each tumor uses the first of `sources` that it has data in, and else its calls. Faults are
    fitted apart for the patients of each of `kits`.
    """
    positions = np.array(positions, np.int64)
    _check(normals, tumors, positions, phase)
    n_snps, n_patients = normals.shape
    kits = np.ones(n_patients, int) if kits is None else kits
    groups, tumor_in_normals = fit_groups(normals, tumors, positions, phase, sources, kits)
    of_tumors = [(group.patients, group.tumors) for group in groups]
    fit = partial(guarded_posteriors, normals=normals, positions=positions)
    found = fit(of_tumors, biased=np.zeros(n_snps, bool), finds_segments=True)
    controls = [(group.patients, group.normals) for group in groups if group.normals]
    control = named_sums(fit(controls, biased=found.biased, finds_segments=False).sums)
    del control["sum_d_fourth"]

    masked, (shown_a, shown_b) = _of_sites(groups, n_snps)
    masked = np.where(found.biased & (masked == Mask.NONE), Mask.LOCAL_BIAS, masked)
    is_common = phase.n_phased[0] >= np.where(masked, *_LEAST_HETEROZYGOTES)
    sums, segments = found.sums * is_common, _segments(found.segments, positions)
    d = OnDemand(normals.shape, lambda rows: found.d[rows] * is_common[rows, None])
    snps = {
        "pos": positions,
        **named_sums(sums),
        **{f"control_{name}": of_snps for name, of_snps in control.items()},
        "n_detected": _tumors_detected(segments, n_snps),
        "checked_by_flanks": found.checked_by_flanks,
        "masked": masked,
        "set_aside": found.lone,
        "shown_a": shown_a,
        "shown_b": shown_b,
    }
    fits = pd.concat(map(_tumors, groups)).sort_index()
    fits[["tumor_in_normal_score", "tumor_in_normal_information"]] = tumor_in_normals
    return ChromosomeFit(d, pd.DataFrame(snps), fits, segments, found.runs)
