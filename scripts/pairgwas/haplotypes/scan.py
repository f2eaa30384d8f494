"""Scan one chromosome: fit its sites' faults, and add up what each tumor says at each SNP."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from pairgwas.base.jit import kernel
from pairgwas.haplotypes.allele_shares import fit_shares
from pairgwas.haplotypes.chain import BALANCED, toward_b
from pairgwas.haplotypes.duplications import duplicated_leads
from pairgwas.haplotypes.hard_calls import HardCalls
from pairgwas.haplotypes.leans import FULL_LEAN, INFORMATIVE
from pairgwas.haplotypes.phaser import Phase, excess_of_b
from pairgwas.haplotypes.runs import agreements
from pairgwas.haplotypes.segments import NO_SEGMENTS, segment_table, tumors_detected
from pairgwas.haplotypes.signals import SignalSource, gather_signals
from pairgwas.haplotypes.tracks import Evidence, Track, by_group, lay_tracks, walk
from pairgwas.store.packing import MISSING, UNPHASED
from pairgwas.store.planes import CALLS

_D, _D_SQUARED, _D_FOURTH, _RUN, _RUN_SQUARED, _INFORMATIVE = _SUMS = range(6)
_LEAST_WITH_SIGNAL = 0.5


class Fitted(Evidence, Protocol):
    """Evidence with its faults fitted."""

    @property
    def silenced(self) -> np.ndarray:
        """Per SNP, a Silence."""

    @property
    def shown(self) -> np.ndarray:
        """(A or B, SNPs): how readily each allele shows."""

    @property
    def is_noisy(self) -> np.ndarray:
        """Per patient."""

    def residuals(self, track: Track) -> np.ndarray:
        """Per heterozygote, how much more it leans toward B than a balanced tumor would."""

    def segments(self, track: Track, posteriors: np.ndarray, runs: np.ndarray) -> np.ndarray:
        """Rows for segments.segment_table."""


@dataclass(frozen=True)
class ChromosomeScan:
    """Arrays have an entry per SNP, unless they say otherwise.

    d is a heterozygote's chance that the tumor is imbalanced toward B, less that toward A.
    """

    positions: np.ndarray
    sum_d: np.ndarray
    sum_d_squared: np.ndarray
    sum_d_fourth: np.ndarray
    n_informative: np.ndarray  # patients with |d| over 1/2
    control_sum_d: np.ndarray  # the like of the normals, if they have depths or BAF
    control_sum_d_squared: np.ndarray
    control_n_informative: np.ndarray
    n_detected: np.ndarray  # tumors with a segment over the SNP
    silenced: np.ndarray  # a Silence: why its own evidence was not heard, though it has a test
    set_aside: np.ndarray  # it has no test
    shown_a: np.ndarray
    shown_b: np.ndarray
    segments: pd.DataFrame  # as segments.segment_table; a patient is a column's number
    noisy_tumors: np.ndarray  # per patient
    switch_chances: np.ndarray  # per patient: the mean over the links
    evidence: np.ndarray  # per patient: the name of the plane that was read
    leans: np.ndarray  # (SNPs, patients) int8: d in steps of 1 / FULL_LEAN

    def per_snp(self, chrom: int) -> pd.DataFrame:
        others = ("segments", "noisy_tumors", "switch_chances", "evidence", "leans")
        columns = {name: own for name, own in vars(self).items() if name not in others}
        return pd.DataFrame(columns).rename(columns={"positions": "pos"}).assign(chrom=chrom)


@kernel
def _add(
    d: np.ndarray, runs: np.ndarray, posteriors: np.ndarray, snps: np.ndarray, sums: np.ndarray
) -> None:
    for t, snp in enumerate(snps):
        run_if_balanced = runs[t] * posteriors[t, BALANCED]
        sums[snp, _D] += d[t]
        sums[snp, _D_SQUARED] += d[t] ** 2
        sums[snp, _D_FOURTH] += d[t] ** 4
        sums[snp, _RUN] += run_if_balanced
        sums[snp, _RUN_SQUARED] += run_if_balanced**2
        sums[snp, _INFORMATIVE] += abs(d[t]) > INFORMATIVE


@kernel
def _keep(d: np.ndarray, snps: np.ndarray, patient: int, leans: np.ndarray) -> None:
    for t, snp in enumerate(snps):
        lean = round(d[t] * FULL_LEAN)
        if lean != 0:  # most are 0, and a write would miss the cache
            leans[snp, patient] = lean


def _last_pass(
    tracks: list[Track], evidence: Fitted, positions: np.ndarray, leans: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (_SUMS, SNPs) sums over patients, the segments, and the SNPs to set aside.

    The control has no `leans` to fill, and no segments.
    """
    n_snps = len(positions)

    def add_up(group: list[Track]) -> tuple[np.ndarray, list[np.ndarray]]:
        sums, segments = np.zeros((n_snps, len(_SUMS))), []
        for track, posteriors in walk(group, evidence):
            d, runs = toward_b(posteriors), agreements(evidence.residuals(track), track.crossings)
            _add(d, runs, posteriors, track.snps, sums)
            if leans is not None:
                _keep(d, track.snps, track.patient, leans)
                segments.append(evidence.segments(track, posteriors, runs))
        return sums, segments

    sums, segments = np.zeros((n_snps, len(_SUMS))), [NO_SEGMENTS]
    for group_sums, group_segments in by_group(add_up, tracks):
        sums += group_sums
        segments += group_segments
    sums = sums.T.copy()
    of_d, of_runs = sums[[_D, _D_SQUARED]], sums[[_RUN, _RUN_SQUARED]]
    duplicated = duplicated_leads(of_d, of_runs, positions, tracks, evidence)
    return sums, np.concatenate(segments), duplicated


def _check(normals: np.ndarray, tumors: np.ndarray, positions: np.ndarray, phase: Phase) -> None:
    if not normals.shape == tumors.shape == phase.first.shape or len(positions) != len(normals):
        raise ValueError("normals, tumors, phase and positions must have the same SNPs and people")
    if not len(positions) or (np.diff(positions) < 0).any():
        raise ValueError("a chromosome needs one SNP or more, in the order of position")
    if min(normals.min(), tumors.min()) < 0 or max(normals.max(), tumors.max()) > MISSING:
        raise ValueError("calls must be copies of B, or MISSING")
    if ((phase.first != UNPHASED) & (normals != 1)).any():
        raise ValueError("the phase is not of these normals: it covers more than heterozygotes")


def _by_evidence(
    normals: np.ndarray,
    tumors: np.ndarray,
    positions: np.ndarray,
    phase: Phase,
    sources: Sequence[SignalSource],
) -> Iterator[tuple[str, list[Track], Fitted, Fitted | None]]:
    """The tumors that use each source, and last those left to their calls; with their normals."""
    tracks = lay_tracks(phase, positions)
    for source in sources:
        signals = gather_signals(source, normals, phase)
        n_called = np.count_nonzero((tumors != MISSING) & (phase.first != UNPHASED), axis=0)
        n_seen = np.array([np.count_nonzero(own.view(np.uint32)) for own in signals.tumors])
        uses = n_seen >= _LEAST_WITH_SIGNAL * n_called
        if own := [track for track in tracks if uses[track.patient]]:
            yield from ((source.plane.name, *fit) for fit in fit_shares(signals, own, positions))
        tracks = [track for track in tracks if not uses[track.patient]]
    if tracks:
        b_is_commoner = excess_of_b(np.ascontiguousarray(normals, np.uint8)) > 0
        of_calls = HardCalls.unfitted(normals, tumors).fitted(tracks, b_is_commoner)
        yield CALLS.name, tracks, of_calls, None


def scan_chromosome(
    normals: np.ndarray,
    tumors: np.ndarray,
    positions: np.ndarray,
    phase: Phase,
    sources: Sequence[SignalSource] = (),
) -> ChromosomeScan:
    """`normals` and `tumors` are (SNPs, patients) uint8 copies of B, or MISSING.

    Each tumor uses the first of `sources` that it has a signal in, and else its calls.
    """
    positions = np.array(positions, np.int64)
    _check(normals, tumors, positions, phase)
    n_snps, n_patients = normals.shape
    leans = np.zeros(normals.shape, np.int8)
    sums, control = np.zeros((2, len(_SUMS), n_snps))
    is_noisy, used = np.zeros(n_patients, bool), np.empty(n_patients, object)
    switch_chances = np.zeros(n_patients)
    found, set_aside, of_sites = NO_SEGMENTS, np.zeros(n_snps, bool), {}
    groups = _by_evidence(normals, tumors, positions, phase, sources)
    for name, tracks, evidence, of_normals in groups:
        own, segments, duplicated = _last_pass(tracks, evidence, positions, leans)
        sums, found, set_aside = sums + own, np.vstack([found, segments]), set_aside | duplicated
        patients = [track.patient for track in tracks]
        used[patients], is_noisy[patients] = name, evidence.is_noisy[patients]
        switch_chances[patients] = [track.switch_chance for track in tracks]
        of_sites[len(tracks)] = evidence.silenced, evidence.shown
        if of_normals:
            own, _, duplicated = _last_pass(tracks, of_normals, positions, None)
            control += own * ~duplicated
    silenced, (shown_a, shown_b) = of_sites[max(of_sites)]  # as most tumors have them
    return ChromosomeScan(
        positions=positions,
        sum_d=sums[_D],
        sum_d_squared=sums[_D_SQUARED],
        sum_d_fourth=sums[_D_FOURTH],
        n_informative=sums[_INFORMATIVE].astype(np.int64),
        control_sum_d=control[_D],
        control_sum_d_squared=control[_D_SQUARED],
        control_n_informative=control[_INFORMATIVE].astype(np.int64),
        n_detected=tumors_detected(found, n_snps),
        silenced=silenced,
        set_aside=set_aside,
        shown_a=shown_a,
        shown_b=shown_b,
        segments=segment_table(found, positions),
        noisy_tumors=is_noisy,
        switch_chances=switch_chances,
        evidence=used,
        leans=leans,
    )
