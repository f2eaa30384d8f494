"""The MCMC engine: draw each SNP's proposals, run the chains through them, and summarize."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.compiled.random_streams import random_bits
from pairgwas.core.ranges import offsets_of
from pairgwas.core.threads import for_each_span
from pairgwas.published.paired import grid as grids
from pairgwas.published.paired.grid import Grids
from pairgwas.published.paired.priors import Priors, Problem
from pairgwas.published.paired.sampler.chains import (
    ALONE,
    LANES,
    LOG_R,
    N_ROWS,
    TOGETHER,
    UNIFORMS,
    WEIGHT,
    fill_uniforms,
    run_chains,
)
from pairgwas.published.paired.sampler.diagnostics import convergence, quantiles
from pairgwas.published.paired.sampler.proposals import (
    SCRATCH_ROWS,
    place_proposals,
    weigh_proposals,
)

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
    """`posterior` is P(H = 1) for a SNP, and P(G = 1) for a set.

    single: each SNP alone, with quantiles of R. multi: in its set, with R-hat and ESS of log R.
    sets: with the worst R-hat and ESS among its SNPs.
    log_r: (SNPs, chains, draws) from the multi-marker model, if asked for.
    """

    single: pd.DataFrame
    multi: pd.DataFrame
    sets: pd.DataFrame
    log_r: np.ndarray


@kernel
def _propose(
    problem: Problem,
    snp: int,
    key: np.uint64,
    n_chains: int,
    both: tuple[Grids, Grids],
    number: int,
    scratch: np.ndarray,
    drawn: np.ndarray,
) -> tuple[float, float]:
    """Fill in all that one SNP's chains will need. Returns the bounds of its log R.

    `number` is its place among the grids of `both` values of H.
    """
    row, betas = problem.statistics[snp], problem.betas[snp]
    gammas, mirrored, risk = problem.gammas, problem.mirrored, problem.risk
    low, high = np.inf, -np.inf
    best = max(both[0].log_evidence[number], both[1].log_evidence[number])
    for h, of_h in enumerate(both):
        grid = of_h.nodes[of_h.spans[number, 0] : of_h.spans[number, 1]]
        first, step, evidence = of_h.firsts[number], of_h.steps[number], of_h.log_evidence[number]
        low, high = min(low, (first - 1) * step), max(high, (first + len(grid)) * step)
        log_r, gamma = drawn[LOG_R + h], gammas[h]
        spreads = place_proposals(grid, first, step, random_bits(key, h), n_chains, log_r, scratch)
        constant = grids.log_prior_constant(betas[h], gamma[0], gamma[1], mirrored) - evidence
        # Both values of H are scaled alike, only to keep the weights near 1.
        scale = evidence - best
        s, weights = grids.with_priors(row, betas[h]), drawn[WEIGHT + h]
        weigh_proposals(s, gamma, mirrored, risk, constant, scale, spreads, scratch, weights)
        fill_uniforms(random_bits(key, 2 + h), drawn[UNIFORMS + h])
    return low, high


@kernel
def _sample(
    problem: Problem,
    hierarchy: tuple[float, float, float],
    settings: tuple[int, int, int, int],
    in_multi: np.ndarray,
    snp_keys: np.ndarray,
    both: tuple[Grids, Grids],
    offsets: np.ndarray,
    set_keys: np.ndarray,
    posterior_g: np.ndarray,
    single: np.ndarray,
    multi: np.ndarray,
    kept_draws: np.ndarray,
) -> None:
    n_chains, n_draws, burn_in, thin = settings
    steps, n_kept = n_chains * (2 + burn_in + (n_draws - 1) * thin) + LANES, n_chains * n_draws
    largest = 0
    for k in range(len(set_keys)):
        largest = max(largest, offsets[k + 1] - offsets[k])
    scratch = np.empty((SCRATCH_ROWS, steps), np.float32)
    drawn, uniform_g, spare = np.empty((largest, N_ROWS, steps)), np.empty(steps), np.empty(steps)
    traces, posterior_h = np.empty((largest, 2, n_kept + LANES)), np.empty((largest + 1, 2))
    bounds = np.empty((largest, 2))
    for k in range(len(set_keys)):
        start, stop = offsets[k], offsets[k + 1]
        fill_uniforms(random_bits(set_keys[k], 0), uniform_g)
        for j, snp in enumerate(range(start, stop)):
            key, number = snp_keys[snp], snp - offsets[0]
            proposed = _propose(problem, snp, key, n_chains, both, number, scratch, drawn[j])
            bounds[j, 0], bounds[j, 1] = proposed
        walks = in_multi[start:stop], drawn, uniform_g, hierarchy, settings
        posterior_g[k] = run_chains(*walks, traces, posterior_h)
        for j, snp in enumerate(range(start, stop)):
            alone, together = traces[j, ALONE, :n_kept], traces[j, TOGETHER, :n_kept]
            single[snp, 0] = posterior_h[j, ALONE]
            quantiles(alone, bounds[j, 0], bounds[j, 1], _LEVELS, single[snp, 1:])
            if not in_multi[snp]:
                continue
            multi[snp, 0] = posterior_h[j, TOGETHER]
            multi[snp, 1], multi[snp, 2] = convergence(together.reshape(n_draws, n_chains).T, spare)
            if len(kept_draws):
                kept = kept_draws[snp]
                for draw in range(n_kept):
                    kept[draw] = together[draw]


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
    offsets = offsets_of(set_sizes)
    included = np.ones(n_snps, bool) if in_multi is None else np.array(in_multi, bool)
    snp_keys, set_keys = np.array(snp_keys, np.uint64), np.array(set_keys, np.uint64)
    alone, together = np.empty((n_snps, 1 + len(_LEVELS))), np.full((n_snps, 3), np.nan)
    posterior_g = np.empty(n_sets)
    log_r = np.empty((n_snps * keep_draws, chains.draws * chains.chains), np.float32)  # as drawn
    log_r[~included[: len(log_r)]] = np.nan
    settings = (chains.chains, chains.draws, chains.burn_in, chains.thin)

    def sample_span(sets: slice) -> None:
        start, stop = offsets[sets.start], offsets[sets.stop]
        null, associated = (
            grids.fill_grids(problem, start, stop, h, grids.ROUGH) for h in range(2)
        )
        of_snps = included, snp_keys, (null, associated)
        of_sets = (offsets[sets.start : sets.stop + 1], set_keys[sets], posterior_g[sets])
        results = (alone, together, log_r)
        _sample(problem, priors.hierarchy, settings, *of_snps, *of_sets, *results)

    for_each_span(sample_span, n_sets, 256)
    single = pd.DataFrame(np.exp(alone[:, 1:]), columns=["R_q025", "R_median", "R_q975"])
    single.insert(0, "posterior", alone[:, 0])
    multi = pd.DataFrame(together, columns=["posterior", "rhat", "ess"])
    by_set = multi.groupby(np.repeat(np.arange(n_sets), set_sizes))
    worst = {"rhat": by_set["rhat"].max(), "ess": by_set["ess"].min()}
    draws = log_r.reshape(-1, chains.draws, chains.chains).transpose(0, 2, 1)
    return Sampled(single, multi, pd.DataFrame({"posterior": posterior_g, **worst}), draws)
