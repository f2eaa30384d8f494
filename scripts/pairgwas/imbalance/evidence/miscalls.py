"""Empirical Bayes estimates of how readily each site's heterozygotes are called homozygous.

Imbalance covers megabases, and a faulty site does not, so the HMM's posteriors tell the two apart.
In a state of imbalance x toward an allele, a heterozygote is called homozygous for it with the
probability e + (CEILING - e) Phi(x - t). Each allele of each site has its own threshold t and error
rate e, on a grid. The prior on that grid is fitted by EM (Kiefer and Wolfowitz 1956).
"""

import numpy as np
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from pairgwas.core.compiled.jit import vector_kernel
from pairgwas.core.compiled.single_math import F, exp
from pairgwas.core.threads import in_threads, spans
from pairgwas.imbalance.hmm.states import signed

STRENGTHS = np.array([0.6, 1.2, 2.0, 3.2, 5.0])
_CEILING = 0.995
_GRID = np.meshgrid(np.arange(-0.5, 7.1, 0.25), [0.0003, 0.002, 0.01, 0.04, 0.12, 0.35])
_THRESHOLDS, _ERRORS = (axis.ravel() for axis in _GRID)
_USUAL_THRESHOLD = 3.6
_PRIOR_ROUNDS, _SITES_FOR_PRIOR, _IMAGINED_SITES = 30, 2000, 5
_SITES_PER_BLOCK = 1024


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


@vector_kernel
def _to_weights(logs: np.ndarray, prior: np.ndarray) -> None:
    """In place, from each row's log-likelihoods to its prior times likelihood, on any scale."""
    for site in range(len(logs)):
        row = logs[site]
        # Floats of one sign sort as their bits do, and a search among integers vectorizes.
        bits, least = row.view(np.uint32), np.uint32(0xFFFFFFFF)
        for point in range(len(row)):
            least = min(least, bits[point])
        best = np.uint32(least).view(F)
        for point in range(len(row)):
            gap = row[point] - best
            row[point] = prior[point] * exp(gap if gap > F(-40) else F(-40))


def _grid_weights(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    logs = counts @ _LOG_CHANCES
    _to_weights(logs, prior)
    return logs


def _fit_prior(counts: np.ndarray) -> np.ndarray:
    """A few pseudo-sites keep every point of the grid possible, and steady a short chromosome."""
    prior = broad = _broad_prior()
    some = counts[:: max(len(counts) // _SITES_FOR_PRIOR, 1)]
    likelihoods = _grid_weights(some, np.ones_like(prior))
    for _ in range(_PRIOR_ROUNDS):
        sites = prior * ((1 / (likelihoods @ prior)) @ likelihoods)
        prior = (sites + _IMAGINED_SITES * broad) / (len(likelihoods) + _IMAGINED_SITES)
    return prior


def fit_chances(tumors: np.ndarray) -> np.ndarray:
    """The (alleles, states) posterior mean chance of a homozygous call, under one prior for all.

    `tumors` is (alleles, 2, states), with the states toward that allele first: the expected numbers
    that were, and were not, called homozygous for it.
    """
    counts = np.asarray(tumors, np.float32).reshape(len(tumors), -1)

    def posterior_mean(block: slice) -> np.ndarray:
        sums = _grid_weights(counts[block], prior) @ _CHANCES_AND_ONE
        return sums[:, :-1] / sums[:, -1:]

    # BLAS rounds differently with more threads.
    with threadpool_limits(1):
        prior = _fit_prior(counts)
        blocks = spans(len(counts), _SITES_PER_BLOCK)
        return np.concatenate(list(in_threads(posterior_mean, blocks)))
