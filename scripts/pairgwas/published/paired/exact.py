"""The exact engine. SNPs are independent given H, so their Bayes factors give every posterior."""

import numpy as np
from scipy.special import expit, logit

from pairgwas.core.threads import for_each_span
from pairgwas.published.paired.grid import EXACT, fill_grids
from pairgwas.published.paired.priors import Priors, Problem


def log_bayes_factors(problem: Problem) -> np.ndarray:
    """Per SNP, the natural log of P(counts | H = 1) / P(counts | H = 0)."""
    out = np.zeros(len(problem.statistics))

    def integrate(rows: slice) -> None:
        null, associated = (fill_grids(problem, rows.start, rows.stop, h, EXACT) for h in range(2))
        out[rows] = associated.log_evidence - null.log_evidence

    for_each_span(integrate, len(out), 512)
    return out


def single_log_odds(log_bf: np.ndarray, priors: Priors) -> np.ndarray:
    """The posterior log odds of H = 1 for each SNP taken alone."""
    prior_g, h0, h1 = priors.hierarchy
    return log_bf + logit(prior_g * h1 + (1 - prior_g) * h0)


def set_log_odds(log_bf: np.ndarray, sets: np.ndarray, n_sets: int, priors: Priors) -> np.ndarray:
    """The posterior log odds of G = 1 for each set; `sets` numbers each SNP's set from 0."""
    prior_g, h0, h1 = priors.hierarchy
    given = [np.logaddexp(np.log(h) + log_bf, np.log1p(-h)) for h in (h0, h1)]
    return logit(prior_g) + np.bincount(sets, given[1] - given[0], n_sets)


def multi_posterior(log_bf: np.ndarray, posterior_g: np.ndarray, priors: Priors) -> np.ndarray:
    """P(H = 1) for each SNP, given the P(G = 1) of its set."""
    _, h0, h1 = priors.hierarchy
    return posterior_g * expit(log_bf + logit(h1)) + (1 - posterior_g) * expit(log_bf + logit(h0))
