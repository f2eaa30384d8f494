"""The MCMC engine: Gibbs on G and H, Metropolis-Hastings on R, A and M.

Plain Gibbs sticks, since G, H and R lock each other. So each SNP carries one (R, A, M) for H = 0
and one for H = 1 (Carlin and Chib 1995): the one in use takes a Metropolis-Hastings step, and the
other is drawn afresh. Given both, G and all H are drawn as one block, with b integrated out.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.base.fast_math import random_bits
from pairgwas.base.jit import kernel
from pairgwas.base.threads import for_each_span
from pairgwas.model import grid as grids
from pairgwas.model.diagnostics import convergence, quantiles
from pairgwas.model.likelihood import Risk
from pairgwas.model.priors import Priors, Problem
from pairgwas.model.proposals import SCRATCH_ROWS, place_proposals, weigh_proposals

_SUMMARY = ["posterior", "R_q025", "R_median", "R_q975", "rhat", "ess"]
_LEVELS = (0.025, 0.5, 0.975)


@dataclass(frozen=True)
class Chains:
    """The config's `mcmc`. Each chain keeps `draws`, after `burn_in`, taking one in `thin`."""

    chains: int
    draws: int
    burn_in: int
    thin: int


@dataclass(frozen=True)
class Sampled:
    """single, multi: per SNP, P(H = 1) as `posterior`, quantiles of R, and R-hat and ESS of log R.

    sets: per set, P(G = 1) as `posterior`, and the worst R-hat and ESS among its SNPs.
    log_r: (SNPs, chains, draws) from the multi-marker model, if asked for.
    """

    single: pd.DataFrame
    multi: pd.DataFrame
    sets: pd.DataFrame
    log_r: np.ndarray


@kernel
def _run_chains(
    members: np.ndarray,
    log_r: np.ndarray,
    weights: np.ndarray,
    hierarchy: tuple[float, float, float],
    key: np.uint64,
    burn_in: int,
    thin: int,
    trace: np.ndarray,
    posterior_h: np.ndarray,
) -> float:
    """Walk through the (SNPs, H, steps) proposals of `members`. Returns P(G = 1).

    Probabilities are Rao-Blackwellized: means of the conditional ones, not of the draws.
    """
    prior_g, h0, h1 = hierarchy
    _, n_chains, n_draws = trace.shape
    length = log_r.shape[2] // n_chains
    size = len(members)
    held = np.empty((size, 2), np.uint64)  # which proposal is the current state, under each H
    given_g = np.empty((size, 2))
    posterior_g, counter = 0.0, 0
    posterior_h[:size] = 0
    for chain in range(n_chains):
        held[:] = chain * length
        draw, until_kept = 0, burn_in
        for step in range(chain * length + 1, (chain + 1) * length):
            odds, log_odds = prior_g / (1 - prior_g), 0.0
            for j in range(size):
                snp = members[j]
                w0, w1 = weights[snp, 0, held[j, 0]], weights[snp, 1, held[j, 1]]
                total0, total1 = h0 * w1 + (1 - h0) * w0, h1 * w1 + (1 - h1) * w0
                given_g[j, 0], given_g[j, 1] = h0 * w1 / total0, h1 * w1 / total1
                odds *= total1 / total0
                if not 1e-100 < odds < 1e100:
                    log_odds, odds = log_odds + math.log(odds), 1.0
            if log_odds != 0:
                odds = math.exp(min(log_odds + math.log(odds), 700.0))
            chance = odds / (1 + odds)
            g = np.uint64(np.int64(random_bits(key, counter) >> np.uint64(32)) < chance * 2.0**32)
            is_kept = until_kept == 0
            for j in range(size):
                snp = members[j]
                bits = random_bits(key, counter + 1 + j)
                h = np.uint64(np.int64(bits >> np.uint64(32)) < given_g[j, g] * 2.0**32)
                current = held[j, h]
                uniform = np.int64(bits & np.uint64(0xFFFFFFFF)) * 2.0**-32
                accept = uniform * weights[snp, h, current] < weights[snp, h, np.uint64(step)]
                current += np.uint64(accept) * (np.uint64(step) - current)
                held[j, 0] = held[j, 1] = step
                held[j, h] = current
                if is_kept:
                    trace[j, chain, draw] = log_r[snp, h, current]
                    posterior_h[j] += chance * given_g[j, 1] + (1 - chance) * given_g[j, 0]
            counter += size + 1
            until_kept = thin - 1 if is_kept else until_kept - 1
            posterior_g += chance * is_kept
            draw += is_kept
    for j in range(size):
        posterior_h[j] /= n_chains * n_draws
    return posterior_g / (n_chains * n_draws)


@kernel
def _summarize(
    trace: np.ndarray, posterior: float, bounds: np.ndarray, scratch: np.ndarray, out: np.ndarray
) -> None:
    out[0] = posterior
    quantiles(trace.reshape(trace.size), bounds[0], bounds[1], _LEVELS, out[1:])
    for i in range(1, 4):
        out[i] = math.exp(out[i])
    out[4], out[5] = convergence(trace, scratch)


@kernel
def _sample(
    statistics: np.ndarray,
    betas: np.ndarray,
    gammas: np.ndarray,
    mirrored: bool,
    risk: Risk,
    hierarchy: tuple[float, float, float],
    settings: tuple[int, int, int, int],
    in_multi: np.ndarray,
    snp_keys: np.ndarray,
    offsets: np.ndarray,
    set_keys: np.ndarray,
    posterior_g: np.ndarray,
    summaries: np.ndarray,
    kept_draws: np.ndarray,
) -> None:
    n_chains, n_draws, burn_in, thin = settings
    steps = n_chains * (2 + burn_in + (n_draws - 1) * thin)
    largest = 0
    for k in range(len(set_keys)):
        largest = max(largest, offsets[k + 1] - offsets[k])
    grid, scratch = np.empty((2, *grids.SHAPE)), np.empty((SCRATCH_ROWS, steps))
    log_r, weights = np.empty((largest, 2, steps)), np.empty((largest, 2, steps))
    trace, posterior_h = np.empty((largest, n_chains, n_draws)), np.empty(largest)
    bounds, members = np.empty((largest, 2)), np.empty(largest + 1, np.uint64)
    for k in range(len(set_keys)):
        start, n_multi = offsets[k], 0
        for j in range(offsets[k + 1] - start):
            snp = start + j
            row = statistics[snp]
            layouts = (
                grids.fill_grid(row, betas[snp, 0], gammas[0], mirrored, risk, grid[0]),
                grids.fill_grid(row, betas[snp, 1], gammas[1], mirrored, risk, grid[1]),
            )
            bounds[j, 0], bounds[j, 1] = np.inf, -np.inf
            for h in range(2):
                first, last, step, _ = layouts[h]
                bounds[j, 0] = min(bounds[j, 0], (first - 1 - grids.CENTER) * step)
                bounds[j, 1] = max(bounds[j, 1], (last + 1 - grids.CENTER) * step)
                key = random_bits(snp_keys[snp], h)
                spreads = place_proposals(
                    grid[h], first, last, step, key, n_chains, log_r[j, h], scratch
                )
                beta, gamma = betas[snp, h], gammas[h]
                # Both values of H are scaled alike, only to keep the weights near 1.
                constant = grids.log_prior_constant(beta, gamma[0], gamma[1], mirrored)
                constant -= max(layouts[0][3], layouts[1][3])
                s = grids.with_priors(row, beta)
                weigh_proposals(
                    s, gamma, mirrored, risk, constant, spreads, log_r[j, h], scratch, weights[j, h]
                )
            members[n_multi] = j
            alone, key = members[n_multi : n_multi + 1], random_bits(snp_keys[snp], 2)
            _run_chains(alone, log_r, weights, hierarchy, key, burn_in, thin, trace, posterior_h)
            _summarize(trace[0], posterior_h[0], bounds[j], scratch[0], summaries[0, snp])
            n_multi += in_multi[snp]
        chosen, key = members[:n_multi], set_keys[k]
        posterior_g[k] = _run_chains(
            chosen, log_r, weights, hierarchy, key, burn_in, thin, trace, posterior_h
        )
        for i in range(n_multi):
            own = np.int64(chosen[i])
            _summarize(trace[i], posterior_h[i], bounds[own], scratch[0], summaries[1, start + own])
            for chain in range(n_chains if len(kept_draws) else 0):
                for draw in range(n_draws):
                    kept_draws[start + own, chain, draw] = trace[i, chain, draw]


def sample_sets(
    problem: Problem,
    priors: Priors,
    chains: Chains,
    set_sizes: np.ndarray,
    snp_keys: np.ndarray,
    set_keys: np.ndarray,
    in_multi: np.ndarray | None = None,
    keep_draws: bool = False,
) -> Sampled:
    """Sample each SNP alone, and each set's SNPs together; the problem lists them set by set.

    SNPs outside `in_multi` are sampled alone only. The keys name the random streams (see
    stream_key), so a set's result does not depend on what else is sampled.
    """
    n_snps, n_sets = len(problem.statistics), len(set_sizes)
    offsets = np.concatenate([[0], np.cumsum(set_sizes)]).astype(np.int64)
    included = np.ones(n_snps, bool) if in_multi is None else np.array(in_multi, bool)
    snp_keys, set_keys = np.array(snp_keys, np.uint64), np.array(set_keys, np.uint64)
    summaries, posterior_g = np.full((2, n_snps, len(_SUMMARY)), np.nan), np.empty(n_sets)
    log_r = np.full((n_snps * keep_draws, chains.chains, chains.draws), np.nan)
    settings = (chains.chains, chains.draws, chains.burn_in, chains.thin)
    model = (problem.statistics, problem.betas, problem.gammas, problem.mirrored, problem.risk)

    def sample_span(sets: slice) -> None:
        own = (offsets[sets.start : sets.stop + 1], set_keys[sets], posterior_g[sets])
        _sample(*model, priors.hierarchy, settings, included, snp_keys, *own, summaries, log_r)

    for_each_span(sample_span, n_sets, 64)
    single, multi = (pd.DataFrame(summary, columns=_SUMMARY) for summary in summaries)
    by_set = multi.groupby(np.repeat(np.arange(n_sets), set_sizes))
    worst = {"rhat": by_set["rhat"].max(), "ess": by_set["ess"].min()}
    return Sampled(single, multi, pd.DataFrame({"posterior": posterior_g, **worst}), log_r)
