"""Run the HMM for each patient, and add up what it says about each SNP."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.base.jit import kernel
from pairgwas.base.threads import in_threads
from pairgwas.retention import hmm
from pairgwas.retention.outputs import SUM_COLUMNS
from pairgwas.store.packing import FIRST_HAS_B, MISSING, UNPHASED
from pairgwas.store.sites import site_keys

# Sums are kept as whole numbers of this unit, so that the order of adding cannot change them.
UNIT = 2.0**-30

# One byte describes a patient at a SNP: the tumor's call, the phase, and two flags.
_PHASE_SHIFT, _NEW_SET, _IS_HETEROZYGOUS = 2, 16, 32
_INFORMATIVE_D = 0.5


@dataclass(frozen=True)
class Scan:
    """sums: (SNPs, SUM_COLUMNS). segments: patient, chrom, start, end, n_heterozygous.

    rates: one row of hmm.RATES per patient. Patients are numbered in the order given.
    """

    sums: np.ndarray
    segments: pd.DataFrame
    rates: pd.DataFrame


@kernel
def _encode(
    normals: np.ndarray,
    tumors: np.ndarray,
    phase: np.ndarray,
    sets: np.ndarray,
    last_sets: np.ndarray,
    codes: np.ndarray,
) -> None:
    for snp in range(len(normals)):
        for patient in range(normals.shape[1]):
            code = _IS_HETEROZYGOUS | phase[snp, patient] << _PHASE_SHIFT | tumors[snp, patient]
            codes[snp, patient] = code if normals[snp, patient] == 1 else 0
        for patient in range(normals.shape[1] if len(sets) else 0):
            if phase[snp, patient] != UNPHASED and normals[snp, patient] == 1:
                codes[snp, patient] |= _NEW_SET * (sets[snp, patient] != last_sets[patient])
                last_sets[patient] = sets[snp, patient]


def encode(
    normals: np.ndarray,
    tumors: np.ndarray,
    phase: np.ndarray,
    sets: np.ndarray | None = None,
    last_sets: np.ndarray | None = None,
) -> np.ndarray:
    """(SNPs, patients) calls, phase and phase sets, as in the store -> (patients, SNPs) codes.

    `last_sets` carries each patient's phase set from one block of SNPs to the next.
    """
    codes = np.empty(normals.shape, np.uint8)
    sets = np.zeros((0, 0), np.int32) if sets is None else sets
    last_sets = np.zeros(normals.shape[1], np.int32) if last_sets is None else last_sets
    _encode(normals, tumors, phase, sets, last_sets, codes)
    return codes.T


@kernel
def _observations(
    codes: np.ndarray, places: np.ndarray, snps: np.ndarray, seen: np.ndarray, gaps: np.ndarray
) -> None:
    for t in range(len(snps)):
        call, phase = codes[t] & 3, codes[t] >> _PHASE_SHIFT & 3
        if call == 1 or call == MISSING:
            seen[t] = hmm.HETEROZYGOUS if call == 1 else hmm.NO_CALL
        elif phase == UNPHASED:
            seen[t] = hmm.SHOWS_EITHER
        else:
            seen[t] = hmm.SHOWS_FIRST if (call == 2) == (phase == FIRST_HAS_B) else hmm.SHOWS_SECOND
        here, before = places[snps[t]], places[snps[t - 1]]
        gaps[t] = here - before if t and here >> 40 == before >> 40 else 0


@kernel
def _add_evidence(
    codes: np.ndarray, snps: np.ndarray, states: np.ndarray, sums: np.ndarray
) -> None:
    for t in range(len(snps)):
        phase = codes[t] >> _PHASE_SHIFT & 3
        if phase != UNPHASED:
            d = (states[t, 1] - states[t, 2]) * (1 if phase == FIRST_HAS_B else -1)
            sums[snps[t], 0] += int(d / UNIT)
            sums[snps[t], 1] += int(d * d / UNIT)
            sums[snps[t], 2] += abs(d) > _INFORMATIVE_D
            sums[snps[t], 3] += 1


def scan_patients(codes: Iterable[np.ndarray], chrom: np.ndarray, pos: np.ndarray) -> Scan:
    """`codes` has a row from `encode` for each patient, over SNPs in the genome's order.

    d is P(the store's second allele was kept) - P(its first was).
    """
    places = site_keys(chrom, pos)

    def fit(row: np.ndarray) -> tuple[np.ndarray, ...]:
        snps = np.flatnonzero(row != 0)
        own, seen, gaps = row[snps], np.empty(len(snps), np.uint8), np.empty(len(snps))
        _observations(own, places, snps, seen, gaps)
        return snps, own, gaps, *hmm.fit_patient(seen, gaps, own & _NEW_SET > 0)

    sums = np.zeros((len(places), len(SUM_COLUMNS)), np.int64)
    changes = np.zeros(len(places) + 1, np.int64)
    segments, rates = [np.zeros((0, 5), np.int64)], []
    for patient, (snps, own, gaps, states, fitted) in enumerate(in_threads(fit, codes)):
        _add_evidence(own, snps, states, sums)
        rates.append(fitted)
        lost = states[:, 0] < 0.5
        joined = np.append(lost & np.roll(lost, 1) & (gaps > 0), False)
        opens, closes = np.flatnonzero(lost & ~joined[:-1]), np.flatnonzero(lost & ~joined[1:])
        first, last = snps[opens], snps[closes]
        changes[first] += 1
        changes[last + 1] -= 1
        found = [np.full(len(first), patient), chrom[first], pos[first], pos[last]]
        segments.append(np.column_stack([*found, closes - opens + 1]))
    sums[:, SUM_COLUMNS.index("lost")] = np.cumsum(changes)[:-1]
    columns = ["patient", "chrom", "start", "end", "n_heterozygous"]
    return Scan(
        sums,
        pd.DataFrame(np.concatenate(segments), columns=columns),
        pd.DataFrame(rates, columns=hmm.RATES, dtype=float),
    )
