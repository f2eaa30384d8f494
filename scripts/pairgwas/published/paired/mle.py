"""Penalized maximum likelihood for R, A and M, with the three classical tests of R = 1."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.p_values import chi_square_p
from pairgwas.core.threads import for_each_span
from pairgwas.published.paired.likelihood import (
    RISKS,
    Risk,
    observed_logits,
    statistics_of,
    sufficient_statistics,
)
from pairgwas.published.paired.newton import N_COLUMNS, SLOPE, VALUE, A, M, R, maximize

# The profile can have one maximum at R and another near 1/R, so it is scanned outward from R = 1
# both ways, and every maximum between two of these values of |log R| is refined.
_SCAN = np.array([0, 0.1, 0.35, 0.8, 1.5, 2.5, 4, 6.5, 10, 16, 24])
_SCAN_DEPTH = 10.0
_INTERVAL_DROP = float(chdtri(1, 0.05)) / 2
_TOLERANCE = 1e-14
_COLUMNS = ["R", "A", "M", "lrt", "R_low", "R_high", "wald", "score"]
# The statistics, the risk and the two penalties.
_Model = tuple[np.ndarray, Risk, tuple[float, float]]


@dataclass(frozen=True)
class Penalty:
    """The paper's lambda, on log^2 of A, M and their complements; and its alpha, on log^2 R."""

    frequencies: float = 0.05
    risk: float = 0.05


@kernel
def _profile(model: _Model, snps: np.ndarray, points: np.ndarray) -> None:
    """As newton.maximize, with the penalty on r."""
    statistics, risk, penalty = model
    maximize(statistics, snps, risk, penalty[0], _TOLERANCE, points)
    for i in range(len(snps)):
        points[i, VALUE] -= penalty[1] * points[i, R] * points[i, R]
        points[i, SLOPE] -= 2 * penalty[1] * points[i, R]


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for column in range(N_COLUMNS):
        target[column] = source[column]


@kernel
def _solve(
    model: _Model, snps: np.ndarray, ends: np.ndarray, column: np.int64, levels: np.ndarray
) -> None:
    """Find where a column of each profile crosses its level, by the Illinois rule.

    `ends` is (SNPs, 2, N_COLUMNS). The second end becomes the answer.
    """
    searching, gaps = np.arange(len(snps)), np.empty((len(snps), 2))
    points, n = np.empty((len(snps), N_COLUMNS)), len(snps)
    for i in range(n):
        gaps[i, 0], gaps[i, 1] = ends[i, 0, column] - levels[i], ends[i, 1, column] - levels[i]
    for _ in range(100):
        left, n = searching[:n], 0
        for i in left:
            if abs(gaps[i, 1]) >= 1e-8 and abs(ends[i, 0, R] - ends[i, 1, R]) >= 1e-8:
                share = gaps[i, 1] / (gaps[i, 1] - gaps[i, 0])
                for k in (R, A, M):
                    points[n, k] = ends[i, 1, k] + share * (ends[i, 0, k] - ends[i, 1, k])
                searching[n], n = i, n + 1
        if n == 0:
            break
        _profile(model, snps[searching[:n]], points)
        for j, i in enumerate(searching[:n]):
            gap = points[j, column] - levels[i]
            if gap * gaps[i, 1] < 0:
                _copy(ends[i, 1], ends[i, 0])
                gaps[i, 0] = gaps[i, 1]
            else:
                gaps[i, 0] /= 2
            _copy(points[j], ends[i, 1])
            gaps[i, 1] = gap


@inlined
def _note(point: np.ndarray, snp: np.integer, seen: np.ndarray, n_seen: np.ndarray) -> None:
    _copy(point, seen[n_seen[snp], snp])
    n_seen[snp] += 1


@kernel
def _scan(model: _Model, seen: np.ndarray) -> np.ndarray:
    """Fill (points, SNPs, N_COLUMNS) `seen` along each profile from R = 1, and count the points."""
    statistics, n_snps = model[0], len(model[0])
    for i in range(n_snps):
        a, m = observed_logits(statistics_of(statistics[i]))
        seen[0, i, R], seen[0, i, A], seen[0, i, M] = 0, a, m
    _profile(model, np.arange(n_snps), seen[0])
    n_seen, ends = np.ones(n_snps, np.int64), np.empty((n_snps, 2, N_COLUMNS))
    for side in (-1.0, 1.0):
        snps, inner, highest = np.arange(n_snps), seen[0].copy(), seen[0, :, VALUE].copy()
        for distance in _SCAN[1:]:
            outer, peaked, n = inner[: len(snps)].copy(), np.empty_like(snps), 0
            outer[:, R] = side * distance
            _profile(model, snps, outer)
            for i, snp in enumerate(snps):
                _note(outer[i], snp, seen, n_seen)
                if side * inner[i, SLOPE] > 0 >= side * outer[i, SLOPE]:
                    _copy(inner[i], ends[n, 0])
                    _copy(outer[i], ends[n, 1])
                    peaked[n], n = snp, n + 1
            _solve(model, peaked[:n], ends, np.int64(SLOPE), np.zeros(n))
            for i, snp in enumerate(peaked[:n]):
                _note(ends[i, 1], snp, seen, n_seen)
                highest[snp] = max(highest[snp], ends[i, 1, VALUE])
            n = 0
            for i, snp in enumerate(snps):
                highest[snp] = max(highest[snp], outer[i, VALUE])
                if outer[i, VALUE] >= highest[snp] - _SCAN_DEPTH or side * outer[i, SLOPE] >= 0:
                    _copy(outer[i], inner[n])
                    snps[n], n = snp, n + 1
            snps = snps[:n]
    return n_seen


@inlined
def _around_bound(points: np.ndarray, best: int, side: float, level: float) -> tuple[int, int]:
    """The last point on this side that is within the interval, and the next one."""
    inside = best
    for i in range(len(points)):
        if points[i, VALUE] >= level and side * points[i, R] > side * points[inside, R]:
            inside = i
    outside = inside
    for i in range(len(points)):
        is_nearer = outside == inside or side * points[i, R] < side * points[outside, R]
        if side * points[i, R] > side * points[inside, R] and is_nearer:
            outside = i
    return inside, outside


@kernel
def _efficient_score(
    counts: np.ndarray, free_loss: bool, risk: Risk, point: np.ndarray, sums: np.ndarray
) -> tuple[float, float]:
    """The score of r and its expected information, with a and m projected out."""
    big_r = math.exp(point[R])
    freq, rate = 1 / (1 + math.exp(-point[A])), 1 / (1 + math.exp(-point[M]))
    w1 = risk[0] + risk[1] * big_r + risk[2] * math.sqrt(big_r)
    weights = (1.0, w1, big_r)
    slopes = (0.0, (risk[1] * big_r + risk[2] * math.sqrt(big_r) / 2) / w1, 1.0)
    normals = ((1 - freq) ** 2, 2 * freq * (1 - freq), freq**2)
    changes = ((1 - rate) ** 2, 2 * rate * (1 - rate), rate**2)
    loss, loss_slope = changes[1], 1 - 2 * rate
    if free_loss:
        loss, loss_slope = (counts[3] + counts[5]) / max(counts[3] + counts[4] + counts[5], 1), 0.0
    # Row 0 sums the observed scores; the rest are expected moments of (1, r, a, m) scores.
    sums[:] = 0
    for cell in range(9):
        i, j = cell // 3, cell % 3
        if i != 1:
            moved, by_m = changes[abs(i - j)], abs(i - j) - 2 * rate
        elif j != 1:
            moved, by_m = loss / 2, loss_slope
        else:
            moved, by_m = 1 - loss, 0.0 if free_loss else -loss * loss_slope / (1 - loss)
        scores = (1.0, slopes[j], float(i), by_m)
        for u in range(4):
            sums[0, u] += counts[cell] * scores[u]
            for v in range(4):
                sums[1 + u, v] += normals[i] * moved * weights[j] * scores[u] * scores[v]
    n, total = sums[0, 0], sums[1, 0]
    for out in (0, 2, 3):
        pivot = sums[1 + out, out]
        for row in range(5):
            if row != 1 + out and pivot > 1e-14 * total:
                factor = sums[row, out] / pivot
                for v in range(4):
                    sums[row, v] -= factor * sums[1 + out, v]
    return sums[0, 1], n * max(sums[2, 1], 0.0) / total


@kernel
def _fit(
    counts: np.ndarray,
    statistics: np.ndarray,
    free_loss: bool,
    risk: Risk,
    penalty: tuple[float, float],
    in_full: bool,
    out: np.ndarray,
) -> None:
    model, n_snps = (statistics, risk, penalty), len(counts)
    seen, best = np.empty((4 * len(_SCAN), n_snps, N_COLUMNS)), np.zeros(n_snps, np.int64)
    n_seen, levels = _scan(model, seen), np.empty(n_snps)
    for snp in range(n_snps):
        for i in range(n_seen[snp]):
            best[snp] = i if seen[i, snp, VALUE] > seen[best[snp], snp, VALUE] + 1e-9 else best[snp]
        top = seen[best[snp], snp]
        out[snp, 0], levels[snp] = math.exp(top[R]), top[VALUE] - _INTERVAL_DROP
        out[snp, 1], out[snp, 2] = 1 / (1 + math.exp(-top[A])), 1 / (1 + math.exp(-top[M]))
        out[snp, 3] = 2 * (top[VALUE] - seen[0, snp, VALUE])
    if not in_full:
        return

    ends, sums = np.empty((n_snps, 2, N_COLUMNS)), np.empty((5, 4))
    for column, side in ((4, -1.0), (5, 1.0)):
        for snp in range(n_snps):
            around = _around_bound(seen[: n_seen[snp], snp], best[snp], side, levels[snp])
            for end in range(2):
                _copy(seen[around[end], snp], ends[snp, end])
        _solve(model, np.arange(n_snps), ends, np.int64(VALUE), levels)
        for snp in range(n_snps):
            out[snp, column] = math.exp(ends[snp, 1, R])
    for snp in range(n_snps):
        null, top = seen[0, snp], seen[best[snp], snp]
        _, information = _efficient_score(counts[snp], free_loss, risk, top, sums)
        # On R, as published; on log R for `loh`, which must not depend on the allele counted.
        departure = top[R] if free_loss else 1 - math.exp(-top[R])
        out[snp, 6] = departure**2 * information
        score, information = _efficient_score(counts[snp], free_loss, risk, null, sums)
        out[snp, 7] = score**2 / information if information > 1e-9 else 0.0


def fit_mle(
    counts: np.ndarray,
    model: str,
    risk: str = "additive",
    penalty: Penalty | None = None,
    in_full: bool = True,
) -> pd.DataFrame:
    """(SNPs, 9) counts -> R, A, M, lrt and lrt_p.

    `in_full` adds R_low and R_high (the ends of the 95% profile-likelihood region), wald, score,
    and their p-values.
    """
    penalty = penalty or Penalty()
    counts = np.array(counts, float, order="C")
    statistics = sufficient_statistics(counts, model)
    strengths = (float(penalty.frequencies), float(penalty.risk))
    out = np.empty((len(counts), len(_COLUMNS) if in_full else 4))

    def fit_span(rows: slice) -> None:
        settings = (model == "loh", RISKS[risk], strengths, in_full)
        _fit(counts[rows], statistics[rows], *settings, out[rows])

    for_each_span(fit_span, len(counts), 512)
    fits = pd.DataFrame(out, columns=_COLUMNS[: out.shape[1]])
    for test in ("lrt", "wald", "score") if in_full else ("lrt",):
        fits[f"{test}_p"] = chi_square_p(fits[test].to_numpy())
    return fits
