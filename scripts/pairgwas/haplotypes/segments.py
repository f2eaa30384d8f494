"""The stretches in which a tumor is detected as imbalanced."""

import numpy as np
import pandas as pd

from pairgwas.base.jit import kernel
from pairgwas.haplotypes.chain import BALANCED, N_STRENGTHS
from pairgwas.haplotypes.faults import STRENGTHS
from pairgwas.haplotypes.tracks import Track

# Where calls say nothing, the chance of an imbalance stays at 1/2. That must not pass for one.
_EDGE, _CORE = 0.8, 0.99
_RUNS_Z, _PLAINLY_HOMOZYGOUS = 2.5, 0.3
_PATIENT, _FIRST, _LAST, _HETEROZYGOTES, _STRENGTH = range(5)
NO_SEGMENTS = np.zeros((0, 5))


@kernel
def _likely_stretches(posteriors: np.ndarray) -> list[tuple[int, int, float]]:
    """Start, stop and mean strength of each that is somewhere nearly certain."""
    found, t = [], 0
    while t < len(posteriors):
        start, peak, imbalanced, strength = t, 0.0, 0.0, 0.0
        while t < len(posteriors) and posteriors[t, BALANCED] < 1 - _EDGE:
            chance = 1 - posteriors[t, BALANCED]
            peak, imbalanced = max(peak, chance), imbalanced + chance
            for k in range(N_STRENGTHS):
                either_side = posteriors[t, 1 + k] + posteriors[t, 1 + k + N_STRENGTHS]
                strength += STRENGTHS[k] * either_side
            t += 1
        if peak > _CORE:
            found.append((start, t, strength / imbalanced))
        t += 1
    return found


def find_segments(
    track: Track, posteriors: np.ndarray, calls: np.ndarray, agreements: np.ndarray
) -> np.ndarray:
    """A row for each stretch of imbalance that the tumor's own `calls` bear out.

    Where few tumors are imbalanced, the sites' fit can bend to one tumor's errors. So its
    homozygous calls must follow a haplotype, or be too many for errors.
    """
    found = []
    for start, stop, strength in _likely_stretches(posteriors):
        snps, own = track.snps[start:stop], agreements[start:stop]
        follows_haplotype = own.sum() > _RUNS_Z * np.sqrt(np.square(own).sum())
        if follows_haplotype or (calls[snps] % 2 == 0).mean() > _PLAINLY_HOMOZYGOUS:
            found.append((track.patient, snps[0], snps[-1], len(snps), strength))
    return np.array(found, float) if found else NO_SEGMENTS


def segment_table(found: np.ndarray, positions: np.ndarray) -> pd.DataFrame:
    """patient, start, end (the outermost heterozygotes), n_heterozygous and strength."""
    whole = found.astype(np.int64)
    return pd.DataFrame(
        {
            "patient": whole[:, _PATIENT],
            "start": positions[whole[:, _FIRST]],
            "end": positions[whole[:, _LAST]],
            "n_heterozygous": whole[:, _HETEROZYGOTES],
            "strength": found[:, _STRENGTH],
        }
    )


def tumors_detected(found: np.ndarray, n_snps: int) -> np.ndarray:
    """Per SNP, the segments that cover it, whatever the patient's genotype there."""
    opened = np.bincount(found[:, _FIRST].astype(int), minlength=n_snps + 1)
    closed = np.bincount(found[:, _LAST].astype(int) + 1, minlength=n_snps + 1)
    return np.cumsum(opened - closed)[:-1]
