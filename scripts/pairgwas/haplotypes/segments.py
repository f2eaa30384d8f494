"""The stretches in which a tumor is detected as imbalanced."""

import numpy as np
import pandas as pd

from pairgwas.base.jit import kernel
from pairgwas.haplotypes.chain import BALANCED, N_STRENGTHS
from pairgwas.haplotypes.tracks import Track

# Where calls say nothing, the chance of an imbalance stays at 1/2. That must not pass for one.
_EDGE, _CORE = 0.8, 0.99
_NEW_STRENGTH = 0.9
_RUNS_Z, _PLAINLY_HOMOZYGOUS = 2.5, 0.3
_PATIENT, _FIRST, _LAST, _HETEROZYGOTES, _STRENGTH, _MINOR_SHARE = range(6)
NO_SEGMENTS = np.zeros((0, 6))


@kernel
def _likely_stretches(
    posteriors: np.ndarray, strengths: np.ndarray, splits: bool
) -> list[tuple[int, int, float]]:
    """Start, stop and mean strength of each that is somewhere nearly certain.

    If it `splits`, a stretch also ends where the chain has clearly gone over to another strength.
    """
    found, t, chances = [], 0, np.empty(N_STRENGTHS)
    while t < len(posteriors):
        start, peak, imbalanced, strength, level = t, 0.0, 0.0, 0.0, -1
        while t < len(posteriors) and posteriors[t, BALANCED] < 1 - _EDGE:
            clear = level
            for k in range(N_STRENGTHS):
                chances[k] = posteriors[t, 1 + k] + posteriors[t, 1 + k + N_STRENGTHS]
                clear = k if chances[k] > _NEW_STRENGTH else clear
            if splits and level not in (-1, clear):
                break
            chance = 1 - posteriors[t, BALANCED]
            peak, imbalanced, level = max(peak, chance), imbalanced + chance, clear
            for k in range(N_STRENGTHS):
                strength += strengths[k] * chances[k]
            t += 1
        if peak > _CORE:
            found.append((start, t, strength / imbalanced))
        t += t == start
    return found


def call_segments(
    track: Track, posteriors: np.ndarray, strengths: np.ndarray, calls: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """A row for each stretch of imbalance that the tumor's own `calls` bear out.

    Where few tumors are imbalanced, the sites' fit can bend to one tumor's errors. So its
    homozygous calls must follow a haplotype, or be too many for errors.
    """
    found = []
    for start, stop, strength in _likely_stretches(posteriors, strengths, False):
        snps, own = track.snps[start:stop], runs[start:stop]
        follows_haplotype = own.sum() > _RUNS_Z * np.sqrt(np.square(own).sum())
        if follows_haplotype or (calls[snps] & 1 == 0).mean() > _PLAINLY_HOMOZYGOUS:
            found.append((track.patient, snps[0], snps[-1], len(snps), strength, np.nan))
    return np.array(found, float) if found else NO_SEGMENTS


def share_segments(
    track: Track,
    posteriors: np.ndarray,
    strengths: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    is_reads: bool,
) -> np.ndarray:
    """A row for each stretch of one strength. `shares` have had their offsets taken off.

    The minor haplotype's share comes from their spread beyond the noise, which needs no phase.
    """
    found = []
    for start, stop, strength in _likely_stretches(posteriors, strengths, True):
        heard = start + np.flatnonzero(weights[start:stop] > 1)
        if len(heard):
            excess = np.sum(weights[heard] * (shares[heard] - 0.5) ** 2 - 0.25, dtype=float)
            gap = np.sqrt(np.clip(excess / np.sum(weights[heard] - is_reads), 0, 0.25))
            ends = track.snps[start], track.snps[stop - 1]
            found.append((track.patient, *ends, stop - start, strength, 0.5 - gap))
    return np.array(found, float) if found else NO_SEGMENTS


def segment_table(found: np.ndarray, positions: np.ndarray) -> pd.DataFrame:
    """patient, start, end (the outermost heterozygotes), n_heterozygous, strength, minor_share."""
    whole = found[:, :_STRENGTH].astype(np.int64)
    return pd.DataFrame(
        {
            "patient": whole[:, _PATIENT],
            "start": positions[whole[:, _FIRST]],
            "end": positions[whole[:, _LAST]],
            "n_heterozygous": whole[:, _HETEROZYGOTES],
            "strength": found[:, _STRENGTH],
            "minor_share": found[:, _MINOR_SHARE],
        }
    )


def tumors_detected(found: np.ndarray, n_snps: int) -> np.ndarray:
    """Per SNP, the segments that cover it, whatever the patient's genotype there."""
    opened = np.bincount(found[:, _FIRST].astype(int), minlength=n_snps + 1)
    closed = np.bincount(found[:, _LAST].astype(int) + 1, minlength=n_snps + 1)
    return np.cumsum(opened - closed)[:-1]
