"""SNPs' posteriors along log R under one value of H, with A and M integrated out by Laplace."""

import math
from typing import NamedTuple

import numpy as np

from pairgwas.core.compiled.fast_math import fast_exp, fast_log
from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.published.paired import newton
from pairgwas.published.paired.likelihood import Statistics, observed_logits, statistics_of
from pairgwas.published.paired.newton import DETERMINANT, N_COLUMNS, VALUE, A, M, R, maximize
from pairgwas.published.paired.priors import Problem

LOG_DENSITY, LOGIT_A, LOGIT_M, BEND_A, BEND_M = range(5)
_MOST_NODES = 1 << 13  # on each side of R = 1
_DEPTH = 12.0  # the grid ends where the density has fallen by this many nats
_WIDEST = 24.0
_STEP_RANGE = (0.001, 0.25)
# The trapezoid rule is exact to 1e-3 for a bell sampled every 1.6 standard deviations.
_MOST_BEND = 1.6**2
# Of the search at each node: for a Bayes factor, and for proposals, which need only be near.
EXACT, ROUGH = 1e-7, 1e-2
_ATTEMPTS = 4


class Grids(NamedTuple):
    """Grid i is the rows spans[i, 0] to spans[i, 1] of `nodes`, which has the columns above.

    Its first node is at log R = firsts[i] * steps[i], and its greatest log density is 0.
    """

    nodes: np.ndarray
    spans: np.ndarray
    firsts: np.ndarray
    steps: np.ndarray
    log_evidence: np.ndarray


@inlined
def with_priors(row: np.ndarray, beta: np.ndarray) -> Statistics:
    """On the logit scale, a Beta prior's shapes add to the counts."""
    a1, a0, m1, m0 = row[0] + beta[0], row[1] + beta[1], row[2] + beta[2], row[3] + beta[3]
    return a1, a0, m1, m0, row[4], row[5], row[6], row[7]


@kernel
def log_prior_constant(beta: np.ndarray, shape: float, rate: float, mirrored: bool) -> float:
    """What normalizes the priors of R, A and M."""
    total = shape * math.log(rate) - math.lgamma(shape) - mirrored * math.log(2)
    for i in (0, 2):
        total += math.lgamma(beta[i] + beta[i + 1]) - math.lgamma(beta[i])
        total -= math.lgamma(beta[i + 1])
    return total


@inlined
def _log_gamma_kernel(r: float, shape: float, rate: float, mirrored: bool) -> float:
    big_r = fast_exp(r)
    direct = shape * r - rate * big_r
    mirror = -shape * r - rate / big_r
    both = (direct if direct > mirror else mirror) + fast_log(1 + fast_exp(-abs(direct - mirror)))
    return both if mirrored else direct


@kernel
def _log_factors(
    log_r: np.ndarray, shape: float, rate: float, mirrored: bool, factors: np.ndarray
) -> None:
    """In place, from each Hessian's determinant to the log of R's prior times Laplace's factor."""
    for i in range(len(log_r)):
        factors[i] = _log_gamma_kernel(log_r[i], shape, rate, mirrored) - fast_log(factors[i]) / 2


@kernel
def _walk(
    problem: Problem,
    h: int,
    tolerance: float,
    statistics: np.ndarray,
    steps: np.ndarray,
    side: np.int64,
    points: np.ndarray,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Step each SNP from R = 1 until its density has fallen, starting at the a and m of `points`.

    Returns each step's nodes, for the SNPs that took it, and how many steps each SNP took.
    """
    shape, rate, mirrored = problem.gammas[h, 0], problem.gammas[h, 1], problem.mirrored
    snps, lengths = np.arange(len(steps)), np.zeros(len(steps), np.int64)
    highest, before = np.full(len(steps), -np.inf), np.full((len(steps), LOGIT_M + 1), -np.inf)
    log_r, factors = np.empty(len(steps)), np.empty(len(steps))
    walked: list[np.ndarray] = [np.empty((0, BEND_M + 1)) for _ in range(0)]
    while len(snps):
        node, nodes, n = len(walked), np.empty((len(snps), BEND_M + 1)), 0
        for i, snp in enumerate(snps):
            points[i, R] = side * node * steps[snp]
        maximize(statistics, snps, problem.risk, 0.0, tolerance, points)
        for i in range(len(snps)):
            log_r[i], factors[i] = points[i, R], points[i, DETERMINANT]
        _log_factors(log_r[: len(snps)], shape, rate, mirrored, factors)
        for i, snp in enumerate(snps):
            r, a, m, determinant = points[i, R], points[i, A], points[i, M], points[i, DETERMINANT]
            value = points[i, VALUE] + factors[i]
            nodes[i, LOG_DENSITY], nodes[i, LOGIT_A], nodes[i, LOGIT_M] = value, a, m
            nodes[i, BEND_A] = determinant / points[i, newton.BEND_M]
            nodes[i, BEND_M] = determinant / points[i, newton.BEND_A]
            highest[snp], lengths[snp] = max(highest[snp], value), node + 1
            has_fallen = value < highest[snp] - _DEPTH and value < before[snp, LOG_DENSITY]
            if not (has_fallen or abs(r) > _WIDEST or node == _MOST_NODES):
                points[n, A] = a + (a - before[snp, LOGIT_A]) if node else a
                points[n, M] = m + (m - before[snp, LOGIT_M]) if node else m
                before[snp, LOG_DENSITY], before[snp, LOGIT_A], before[snp, LOGIT_M] = value, a, m
                snps[n], n = snp, n + 1
        walked.append(nodes)
        snps = snps[:n]
    return walked, lengths


@kernel
def _both_ways(
    problem: Problem, h: int, tolerance: float, statistics: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The SNPs' nodes end to end, where each SNP's begin, and how many of those have R < 1."""
    points = np.empty((len(steps), N_COLUMNS))
    for snp in range(len(steps)):
        points[snp, A], points[snp, M] = observed_logits(statistics_of(statistics[snp]))
    upward, n_up = _walk(problem, h, tolerance, statistics, steps, np.int64(1), points)
    for snp in range(len(steps)):
        points[snp, A], points[snp, M] = upward[0][snp, LOGIT_A], upward[0][snp, LOGIT_M]
    downward, n_down = _walk(problem, h, tolerance, statistics, steps, np.int64(-1), points)
    starts = np.zeros(len(steps) + 1, np.int64)
    for snp in range(len(steps)):
        starts[snp + 1] = starts[snp] + n_up[snp] + n_down[snp] - 1
    nodes = np.empty((starts[-1], BEND_M + 1))
    for side, walked, lengths in ((1, upward, n_up), (-1, downward, n_down)):
        snps = np.arange(len(steps)).view(np.uint64)
        for node, found in enumerate(walked):
            n = 0
            for i in range(np.uint64(len(found))):
                snp = snps[i]
                row = np.uint64(starts[snp] + n_down[snp] - 1 + side * node)
                for column in range(BEND_M + 1):
                    nodes[row, column] = found[i, column]
                snps[n] = snp
                n += lengths[snp] > node + 1
    return nodes, starts, n_down - 1


@inlined
def _sharpest_bend(densities: np.ndarray, peak: float) -> float:
    bend = 0.0
    for node in range(1, len(densities) - 1):
        if densities[node] > peak - 4:
            bend = max(bend, 2 * densities[node] - (densities[node - 1] + densities[node + 1]))
    return bend


@inlined
def _trim(densities: np.ndarray, peak: float) -> tuple[int, int, float]:
    """The start and stop of the nodes that matter, which get a peak of 0; and their sum."""
    first, last, total = 0, len(densities) - 1, 0.0
    while first + 1 < last and densities[first + 1] < peak - _DEPTH:
        first += 1
    while last - 1 > first and densities[last - 1] < peak - _DEPTH:
        last -= 1
    for node in range(np.uint64(first), np.uint64(last + 1)):
        densities[node] -= peak
        total += fast_exp(densities[node])
    return first, last + 1, total


@kernel
def fill_grids(problem: Problem, start: int, stop: int, h: int, tolerance: float) -> Grids:
    """For a run of the problem's SNPs."""
    n_snps, shape, rate = stop - start, problem.gammas[h, 0], problem.gammas[h, 1]
    statistics, steps, log_evidence = np.empty((n_snps, 8)), np.empty(n_snps), np.empty(n_snps)
    for i in range(n_snps):
        row, beta = problem.statistics[start + i], problem.betas[start + i, h]
        for column, value in enumerate(with_priors(row, beta)):
            statistics[i, column] = value
        # A guess at the curvature, from the prior, Hardy-Weinberg and the changed genotypes.
        changed = abs(row[5] + 2 * row[6] - row[0]) + row[2]
        step = 1 / math.sqrt(shape + row[7] / 60 + changed / 4)
        steps[i] = min(max(step, _STEP_RANGE[0]), _STEP_RANGE[1])
        constant = log_prior_constant(beta, shape, rate, problem.mirrored)
        log_evidence[i] = constant + math.log(2 * math.pi)
    spans, firsts = np.empty((n_snps, 2), np.int64), np.empty(n_snps, np.int64)
    coarse, all_nodes = np.arange(n_snps), np.empty((0, BEND_M + 1))
    for attempt in range(_ATTEMPTS):
        nodes, starts, n_below = _both_ways(
            problem, h, tolerance, statistics[coarse], steps[coarse]
        )
        n = 0
        for i, snp in enumerate(coarse):
            densities = nodes[starts[i] : starts[i + 1], LOG_DENSITY]
            peak = densities.max()
            bend = _sharpest_bend(densities, peak)
            if bend > _MOST_BEND and attempt < _ATTEMPTS - 1:
                steps[snp] = max(steps[snp] / math.sqrt(bend), _STEP_RANGE[0])
                coarse[n], n = snp, n + 1
                continue
            first, stop, total = _trim(densities, peak)
            origin = len(all_nodes) + starts[i]
            spans[snp, 0], spans[snp, 1] = origin + first, origin + stop
            firsts[snp] = first - n_below[i]
            log_evidence[snp] += peak + math.log(total * steps[snp])
        coarse, all_nodes = coarse[:n], np.concatenate((all_nodes, nodes)) if attempt else nodes
        if n == 0:
            break
    return Grids(all_nodes, spans, firsts, steps, log_evidence)
