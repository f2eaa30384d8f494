"""Simulate where tumors lose a haplotype, and which one they keep.

Losses on one chromosome are a table of patient (a number), start, end and kept (haplotype 0 or 1).
"""

import numpy as np
import pandas as pd

_MOST_PIECES = 4


def draw_losses(
    shares: np.ndarray, first: int, last: int, random: np.random.Generator
) -> pd.DataFrame:
    """Break each patient's stretch into a few pieces, and lose each with that patient's share."""
    n = len(shares)
    cuts = random.integers(first, last + 1, (n, _MOST_PIECES - 1))
    cuts[random.random(cuts.shape) < 0.5] = last
    ends = np.column_stack([np.sort(cuts, axis=1), np.full(n, last)])
    starts = np.column_stack([np.full(n, first), ends[:, :-1] + 1])
    lost = (random.random(ends.shape) < shares[:, None]) & (starts <= ends)
    pieces = {"patient": np.nonzero(lost)[0], "start": starts[lost], "end": ends[lost]}
    return pd.DataFrame({**pieces, "kept": random.integers(2, size=lost.sum())})


def favor_alt(
    losses: pd.DataFrame,
    positions: np.ndarray,
    alleles: np.ndarray,
    odds: np.ndarray,
    random: np.random.Generator,
) -> pd.DataFrame:
    """Make heterozygotes keep ALT with each patient's `odds`, which multiply over these SNPs.

    `alleles` is (SNPs, patients, 2).
    """
    patients = losses["patient"].to_numpy(int)
    starts, ends = losses["start"].to_numpy(), losses["end"].to_numpy()
    covers = (starts <= positions[:, None]) & (positions[:, None] <= ends)
    alts_on_second = alleles[:, patients, 1].astype(int) - alleles[:, patients, 0]
    lead = (covers * alts_on_second).sum(axis=0)
    joint_odds = odds[patients] ** np.abs(lead)
    keeps_alt = random.random(len(losses)) < joint_odds / (1 + joint_odds)
    return losses.assign(kept=np.where(lead != 0, (lead > 0) == keeps_alt, losses["kept"]))


def kept_haplotypes(losses: pd.DataFrame, positions: np.ndarray, n_patients: int) -> np.ndarray:
    """(SNPs, patients) int8: the haplotype kept, or -1 where there is no loss."""
    kept = np.full((n_patients, len(positions)), -1, np.int8)
    firsts = np.searchsorted(positions, losses["start"], "left")
    stops = np.searchsorted(positions, losses["end"], "right")
    for row in zip(losses["patient"], firsts, stops, losses["kept"], strict=True):
        kept[row[0], row[1] : row[2]] = row[3]
    return np.ascontiguousarray(kept.T)
