"""Summarize one tumor's posteriors along a chromosome: as detected segments, and as runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.compiled.lanes import lane, lane_largest, larger
from pairgwas.imbalance.hmm.sides import SHARES, in_all_lanes, load_lanes, load_sides
from pairgwas.imbalance.hmm.states import BALANCED, N_STRENGTHS

# Where calls say nothing, the probability of an imbalance stays at 1/2. That must not pass for one.
_EDGE, _CORE = 0.8, 0.99
_NEW_STRENGTH = 0.9
_RUNS_Z, _PLAINLY_HOMOZYGOUS = 2.5, 0.3
_RUN_TOLERANCE, _LONGEST_GAP = 0.04, 1_000_000


class Segment(NamedTuple):
    """`start` and `stop` count the patient's heterozygotes."""

    start: int
    stop: int
    strength: float
    minor_share: float = np.nan


@kernel
def _likely_stretches(
    posteriors: np.ndarray, strengths: np.ndarray, splits: bool
) -> list[tuple[int, int, float]]:
    """Start, stop and mean strength of each that is somewhere nearly certain.

    If it `splits`, a stretch also ends where the HMM has clearly gone over to another strength.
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
    posteriors: np.ndarray,
    strengths: np.ndarray,
    calls: np.ndarray,
    agreements: Callable[[], np.ndarray],
) -> list[Segment]:
    """The stretches of imbalance that the tumor's `calls` at its heterozygotes bear out.

    Where few tumors are imbalanced, the sites' fit can bend to one tumor's errors. So its
    homozygous calls must follow a haplotype, or be too many for errors.
    """
    found = []
    for start, stop, strength in _likely_stretches(posteriors, strengths, False):
        within = agreements()[start:stop]
        follows_haplotype = within.sum() > _RUNS_Z * np.sqrt(np.square(within).sum())
        if follows_haplotype or (calls[start:stop] & 1 == 0).mean() > _PLAINLY_HOMOZYGOUS:
            found.append(Segment(start, stop, strength))
    return found


def share_segments(
    posteriors: np.ndarray,
    strengths: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    is_reads: bool,
) -> list[Segment]:
    """The stretches of one strength. `shares` have had their offsets taken off.

    The minor haplotype's share comes from their spread beyond the noise, which needs no phase.
    """
    found = []
    for start, stop, strength in _likely_stretches(posteriors, strengths, True):
        used = start + np.flatnonzero(weights[start:stop] > 1)
        if len(used):
            excess = np.sum(weights[used] * (shares[used] - 0.5) ** 2 - 0.25, dtype=float)
            gap = np.sqrt(np.clip(excess / np.sum(weights[used] - is_reads), 0, 0.25))
            found.append(Segment(start, stop, strength, 0.5 - gap))
    return found


@inlined
def _either_side(posteriors: np.ndarray, t: int) -> Any:
    """The posterior of balance and of each strength."""
    b, a = load_sides(posteriors, t)
    return (b + a) * load_lanes(SHARES, 0)


@kernel
def strength_runs(posteriors: np.ndarray, snps: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A row for each run of heterozygotes that have nearly the same posterior, sides aside.

    A row has the run's first and last position, and the mean posterior of balance and of each
    strength.
    """
    runs, n_runs, t = np.empty((len(snps), 3 + N_STRENGTHS)), 0, 0
    while t < len(snps):
        start, at_start, changes = t, _either_side(posteriors, t), in_all_lanes(np.float32(0))
        for t in range(start + 1, len(snps) + 1):
            if t == len(snps) or positions[snps[t]] - positions[snps[t - 1]] > _LONGEST_GAP:
                break
            here = _either_side(posteriors, t)
            if lane(lane_largest(larger(here - at_start, at_start - here)), 0) > _RUN_TOLERANCE:
                break
            changes = changes + (here - at_start)
        runs[n_runs, 0], runs[n_runs, 1] = positions[snps[start]], positions[snps[t - 1]]
        for k in range(1 + N_STRENGTHS):
            runs[n_runs, 2 + k] = max(lane(at_start, k) + lane(changes, k) / (t - start), 0)
        n_runs += 1
    return runs[:n_runs].copy()
