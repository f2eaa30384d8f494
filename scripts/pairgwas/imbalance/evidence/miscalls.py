"""Empirical Bayes estimates of how readily each site's heterozygotes are called homozygous.

Imbalance covers megabases, and a faulty site does not, so the HMM's posteriors tell the two apart.
In a state of imbalance x toward an allele, a heterozygote is called homozygous for it with the
probability e + (CEILING - e) Phi(x - t). Each allele of each site has its own threshold t and error
rate e, on a grid. The prior on that grid is fitted by EM (Kiefer and Wolfowitz 1956).
"""

import numpy as np
from scipy.special import ndtr

from pairgwas.core.compiled.jit import inlined, vector_kernel
from pairgwas.core.compiled.lanes import fused, lane_access, lane_sum, larger
from pairgwas.core.compiled.single_math import F, exp
from pairgwas.core.threads import for_each_span
from pairgwas.imbalance.hmm.states import N_STATES, signed

STRENGTHS = np.array([0.6, 1.2, 2.0, 3.2, 5.0])
_CEILING = 0.995
_GRID = np.meshgrid(np.arange(-0.5, 7.1, 0.25), [0.0003, 0.002, 0.01, 0.04, 0.12, 0.35])
_THRESHOLDS, _ERRORS = (axis.ravel() for axis in _GRID)
_USUAL_THRESHOLD = 3.6
_PRIOR_ROUNDS, _SITES_FOR_PRIOR, _IMAGINED_SITES = 30, 2000, 5
_SITES_PER_BLOCK = 8192


def _chances(thresholds: np.ndarray, errors: np.ndarray) -> np.ndarray:
    shows = ndtr(signed(STRENGTHS) - thresholds[:, None])
    return (errors[:, None] + (_CEILING - errors[:, None]) * shows).astype(np.float32)


def _broad_prior() -> np.ndarray:
    prior = np.exp(-np.abs(_THRESHOLDS - _USUAL_THRESHOLD)) / np.sqrt(_ERRORS)
    return (prior / prior.sum()).astype(np.float32)


def usual_chances(error: float) -> np.ndarray:
    """The chance of a homozygous call in each state, at a site with the usual threshold."""
    return _chances(np.array([_USUAL_THRESHOLD]), np.array([error]))[0]


_GRID_CHANCES = _chances(_THRESHOLDS, _ERRORS)
_LOG_CHANCES = np.log(np.hstack([_GRID_CHANCES, 1 - _GRID_CHANCES])).T
_CHANCES_AND_ONE = np.hstack([_GRID_CHANCES, np.ones_like(_GRID_CHANCES[:, :1])])
_N_POINTS, _N_COUNTS, _LANES = len(_GRID_CHANCES), 2 * N_STATES, 32
_load, _store, _in_all_lanes = lane_access(_LANES, stride=_LANES, kind="float32")


@inlined
def _weigh_points(sites: np.ndarray, counts: np.ndarray, logs: np.ndarray) -> None:
    """Fill `logs` with (points, lanes) likelihoods on any scale, for as many `sites` as fit."""
    for site in range(min(len(sites), _LANES)):
        for count in range(_N_COUNTS):
            counts[count, site] = sites[site, count]
    best = _in_all_lanes(F(-np.inf))
    for point in range(_N_POINTS):
        shown = others = _in_all_lanes(F(0))
        for state in range(N_STATES):
            shown = fused(_in_all_lanes(_LOG_CHANCES[state, point]), _load(counts, state), shown)
            other = N_STATES + state
            others = fused(_in_all_lanes(_LOG_CHANCES[other, point]), _load(counts, other), others)
        _store(logs, point, shown + others)
        best = larger(best, shown + others)
    for point in range(_N_POINTS):
        _store(logs, point, larger(_load(logs, point) - best, _in_all_lanes(F(-40))))
    for i in range(len(logs)):
        logs[i] = exp(logs[i])


@vector_kernel
def _posterior_means(counts: np.ndarray, weighted: np.ndarray, means: np.ndarray) -> None:
    """`weighted` is _CHANCES_AND_ONE times the prior."""
    in_lanes, likelihoods = np.zeros((_N_COUNTS, _LANES), F), np.empty(_N_POINTS * _LANES, F)
    sums = np.empty((N_STATES + 1, _LANES), F)
    for first in range(0, len(counts), _LANES):
        _weigh_points(counts[first:], in_lanes, likelihoods)
        for state in range(0, N_STATES + 1, 4):
            a = b = c = d = _in_all_lanes(F(0))
            for point in range(_N_POINTS):
                row, of_sites = weighted[point, state:], _load(likelihoods, point)
                a = fused(_in_all_lanes(row[0]), of_sites, a)
                b = fused(_in_all_lanes(row[1]), of_sites, b)
                c = fused(_in_all_lanes(row[2]), of_sites, c)
                d = fused(_in_all_lanes(row[3]), of_sites, d)
            for i, of_state in enumerate((a, b, c, d)):
                _store(sums, state + i, of_state)
        for state in range(N_STATES):
            _store(sums, state, _load(sums, state) / _load(sums, N_STATES))
        found = means[first : first + _LANES]
        for site in range(len(found)):
            for state in range(N_STATES):
                found[site, state] = sums[state, site]


@vector_kernel
def _fit_prior(counts: np.ndarray, broad: np.ndarray) -> np.ndarray:
    """A few pseudo-sites keep every point of the grid possible, and steady a short chromosome."""
    n_blocks, in_lanes = (len(counts) - 1) // _LANES + 1, np.zeros((_N_COUNTS, _LANES), F)
    likelihoods = np.empty((n_blocks, _N_POINTS * _LANES), F)
    is_site = np.zeros(n_blocks * _LANES, F)
    prior, is_site[: len(counts)] = broad.copy(), 1
    for block in range(n_blocks):
        _weigh_points(counts[block * _LANES :], in_lanes, likelihoods[block])
    for _ in range(_PRIOR_ROUNDS):
        sums = np.zeros((_N_POINTS, _LANES), F)
        for block in range(n_blocks):
            first, totals = block * _N_POINTS, _in_all_lanes(F(0))
            for point in range(_N_POINTS):
                of_sites = _load(likelihoods, first + point)
                totals = fused(_in_all_lanes(prior[point]), of_sites, totals)
            scales = _load(is_site, block) / totals
            for point in range(_N_POINTS):
                of_sites = _load(likelihoods, first + point)
                _store(sums, point, fused(of_sites, scales, _load(sums, point)))
        for point in range(_N_POINTS):
            sites = prior[point] * lane_sum(_load(sums, point)) + _IMAGINED_SITES * broad[point]
            prior[point] = sites / (len(counts) + _IMAGINED_SITES)
    return prior


def fit_chances(tumors: np.ndarray) -> np.ndarray:
    """The (alleles, states) posterior mean chance of a homozygous call, under one prior for all.

    `tumors` is (alleles, 2, states), with the states toward that allele first: the expected numbers
    that were, and were not, called homozygous for it.
    """
    counts = np.asarray(tumors, np.float32).reshape(len(tumors), -1)
    some = counts[:: max(len(counts) // _SITES_FOR_PRIOR, 1)].copy()
    weighted = _CHANCES_AND_ONE * _fit_prior(some, _broad_prior())[:, None]
    means = np.empty((len(counts), N_STATES), F)
    for_each_span(
        lambda at: _posterior_means(counts[at], weighted, means[at]), len(counts), _SITES_PER_BLOCK
    )
    return means
