"""Scan one chromosome: fit its sites' faults, and add up what each tumor says at each SNP."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from pairgwas.base.jit import kernel
from pairgwas.haplotypes.chain import BALANCED, toward_b
from pairgwas.haplotypes.duplications import duplicated_leads
from pairgwas.haplotypes.hard_calls import HardCalls
from pairgwas.haplotypes.phaser import Phase, excess_of_b
from pairgwas.haplotypes.runs import agreements
from pairgwas.haplotypes.segments import NO_SEGMENTS, find_segments, segment_table, tumors_detected
from pairgwas.haplotypes.tracks import Track, by_group, lay_tracks, walk
from pairgwas.store.packing import MISSING, UNPHASED

_INFORMATIVE_D = 0.5
_D, _D_SQUARED, _RUN, _RUN_SQUARED, _INFORMATIVE = _SUMS = range(5)


@dataclass(frozen=True)
class ChromosomeScan:
    """All but the last three have an entry per SNP.

    d is a heterozygote's chance that the tumor is imbalanced toward B, less that toward A.
    """

    positions: np.ndarray
    sum_d: np.ndarray
    sum_d_squared: np.ndarray
    n_informative: np.ndarray  # patients with |d| over 1/2
    n_detected: np.ndarray  # tumors with a segment over the SNP
    silenced: np.ndarray  # its own calls were not heard, but it has a test
    set_aside: np.ndarray  # it has no test
    shown_a: np.ndarray  # tumors imbalanced toward A, and called homozygous for it
    shown_b: np.ndarray
    segments: pd.DataFrame  # patient (a column's number), start, end, n_heterozygous, strength
    noisy_tumors: np.ndarray  # per patient: its stray calls earned it other emissions
    d: np.ndarray | None  # (SNPs, patients) float32, if it was asked for

    def per_snp(self, chrom: int) -> pd.DataFrame:
        columns = {own.name: getattr(self, own.name) for own in fields(self)[:-3]}
        return pd.DataFrame(columns).rename(columns={"positions": "pos"}).assign(chrom=chrom)


@kernel
def _add(
    d: np.ndarray, runs: np.ndarray, posteriors: np.ndarray, snps: np.ndarray, sums: np.ndarray
) -> None:
    for t, snp in enumerate(snps):
        run_if_balanced = runs[t] * posteriors[t, BALANCED]
        sums[snp, _D] += d[t]
        sums[snp, _D_SQUARED] += d[t] ** 2
        sums[snp, _RUN] += run_if_balanced
        sums[snp, _RUN_SQUARED] += run_if_balanced**2
        sums[snp, _INFORMATIVE] += abs(d[t]) > _INFORMATIVE_D


def _last_pass(
    tracks: list[Track], evidence: HardCalls, n_snps: int, kept_d: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The (_SUMS, SNPs) sums over patients, and the segments."""

    def add_up(group: list[Track]) -> tuple[np.ndarray, list[np.ndarray]]:
        sums, segments = np.zeros((n_snps, len(_SUMS))), []
        for track, posteriors in walk(group, evidence):
            calls, table = evidence.calls[track.patient], evidence.table_of(track.patient)
            d, runs = toward_b(posteriors), agreements(calls, track.snps, track.crossings, table)
            _add(d, runs, posteriors, track.snps, sums)
            segments.append(find_segments(track, posteriors, calls, runs))
            if kept_d is not None:
                kept_d[track.snps, track.patient] = d
        return sums, segments

    sums, segments = np.zeros((n_snps, len(_SUMS))), [NO_SEGMENTS]
    for group_sums, group_segments in by_group(add_up, tracks):
        sums += group_sums
        segments += group_segments
    return sums.T.copy(), np.concatenate(segments)


def _check(normals: np.ndarray, tumors: np.ndarray, positions: np.ndarray, phase: Phase) -> None:
    if not normals.shape == tumors.shape == phase.first.shape or len(positions) != len(normals):
        raise ValueError("normals, tumors, phase and positions must have the same SNPs and people")
    if not len(positions) or (np.diff(positions) < 0).any():
        raise ValueError("a chromosome needs one SNP or more, in the order of position")
    if min(normals.min(), tumors.min()) < 0 or max(normals.max(), tumors.max()) > MISSING:
        raise ValueError("calls must be copies of B, or MISSING")
    if ((phase.first != UNPHASED) & (normals != 1)).any():
        raise ValueError("the phase is not of these normals: it covers more than heterozygotes")


def scan_chromosome(
    normals: np.ndarray,
    tumors: np.ndarray,
    positions: np.ndarray,
    phase: Phase,
    keep_d: bool = False,
) -> ChromosomeScan:
    """`normals` and `tumors` are (SNPs, patients) uint8 copies of B, or MISSING."""
    positions = np.array(positions, np.int64)
    _check(normals, tumors, positions, phase)
    b_is_commoner = excess_of_b(np.ascontiguousarray(normals, np.uint8)) > 0
    tracks = lay_tracks(phase, positions)
    evidence = HardCalls.unfitted(normals, tumors).fitted(tracks, b_is_commoner)
    d = np.zeros(normals.shape, np.float32) if keep_d else None
    sums, found = _last_pass(tracks, evidence, len(positions), d)
    of_d, of_runs = sums[[_D, _D_SQUARED]], sums[[_RUN, _RUN_SQUARED]]
    shown_a, shown_b = evidence.ordinary.shown
    return ChromosomeScan(
        positions=positions,
        sum_d=sums[_D],
        sum_d_squared=sums[_D_SQUARED],
        n_informative=sums[_INFORMATIVE].astype(np.int64),
        n_detected=tumors_detected(found, len(positions)),
        silenced=evidence.ordinary.silenced,
        set_aside=duplicated_leads(of_d, of_runs, positions, tracks, evidence),
        shown_a=shown_a,
        shown_b=shown_b,
        segments=segment_table(found, positions),
        noisy_tumors=evidence.is_noisy,
        d=d,
    )
