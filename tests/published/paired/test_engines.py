import itertools

import numpy as np
import pytest
from scipy.special import expit

from pairgwas.published.paired import exact
from pairgwas.published.paired.mcmc import Chains, sample_sets
from pairgwas.published.paired.mle import fit_mle
from pairgwas.published.paired.outputs import MODELS
from pairgwas.published.paired.priors import build_problem
from pairgwas.published.paired.sampler.diagnostics import convergence, quantiles
from support import plain
from trials.count_tables import cell_probabilities


def problem_of(counts, model, priors, tau=0.0, kind="additive"):
    return build_problem(counts, model, priors, fit_mle(counts, model, kind), tau, kind)


def sample(problem, priors, chains, size, **options):
    n, keys = len(problem.statistics), np.random.default_rng(0).integers(1 << 62, size=100_000)
    sizes = np.full(n // size, size)
    return sample_sets(problem, priors, chains, sizes, keys[:n], keys[-len(sizes) :], **options)


@pytest.mark.parametrize(
    ("model", "kind", "tau"),
    [("loh", "additive", 0.4), ("published", "additive", 0), ("published", "recessive", 0)],
)
def test_both_engines_match_brute_force_integration(model, kind, tau, priors):
    counts = np.array([120, 3, 0, 5, 90, 11, 0, 1, 25])
    problem = problem_of(counts[None], model, priors, tau, kind)
    (log_r, null), (_, associated) = (
        plain.posterior_of_log_r(counts, model, shapes, gamma, problem.mirrored, kind)
        for shapes, gamma in zip(problem.betas[0], problem.gammas, strict=True)
    )
    log_bf = np.log(associated.sum() / null.sum())
    assert exact.log_bayes_factors(problem)[0] == pytest.approx(log_bf, abs=0.01)

    density = 0.74 * null + 0.26 * associated
    single = sample(problem, priors, Chains(3, 20_000, 40, 2), 1).single.iloc[0]
    assert single.posterior == pytest.approx(0.26 * associated.sum() / density.sum(), abs=0.003)
    cumulative = (np.cumsum(density) - density / 2) / density.sum()
    found = np.log(single[["R_q025", "R_median", "R_q975"]].to_numpy(float))
    assert found == pytest.approx(np.interp([0.025, 0.5, 0.975], cumulative, log_r), abs=0.02)


def test_closed_forms_match_summing_over_every_state(priors):
    factors = np.array([0.3, 4.0, 1.5])
    states = np.array(list(itertools.product((0, 1), repeat=4)))
    g, h = states[:, :1], states[:, 1:]
    chance = np.where(g, 0.9, 0.1)
    weights = np.where(g[:, 0], 0.2, 0.8) * np.where(h, chance * factors, 1 - chance).prod(axis=1)
    expected = weights @ states / weights.sum()
    posterior_g = expit(exact.set_log_odds(np.log(factors), np.zeros(3, int), 1, priors))
    assert posterior_g[0] == pytest.approx(expected[0])
    assert exact.multi_posterior(np.log(factors), posterior_g, priors) == pytest.approx(
        expected[1:]
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("size", "n_sets"), [(1, 1000), (5, 400), (40, 200)])
def test_chains_agree_with_the_exact_engine_on_99_percent_of_sets(
    model, size, n_sets, priors, chains
):
    random = np.random.default_rng(size)
    # Weak data and a mix of effects leave many sets undecided, where a stuck chain would show.
    is_associated = random.random((n_sets, size)) < random.uniform(0.2, 0.8, (n_sets, 1))
    risk = np.where(is_associated, 2.5, 1.0).ravel()
    loss = random.uniform(0, 0.1, len(risk)) if model == "loh" else None
    cells = cell_probabilities(risk, random.uniform(0.05, 0.5, len(risk)), 0.003, loss)
    problem = problem_of(random.multinomial(500, cells), model, priors, tau=0.1)
    log_bf, sets = exact.log_bayes_factors(problem), np.arange(len(risk)) // size
    posterior_g = expit(exact.set_log_odds(log_bf, sets, n_sets, priors))
    assert (np.abs(posterior_g - 0.5) < 0.4).mean() > 0.1

    sampled = sample(problem, priors, chains, size)
    for found, expected in (
        (sampled.sets, posterior_g),
        (sampled.single, expit(exact.single_log_odds(log_bf, priors))),
        (sampled.multi, exact.multi_posterior(log_bf, posterior_g[sets], priors)),
    ):
        assert (np.abs(found.posterior - expected) <= 0.03).mean() >= 0.99
    assert sampled.sets.rhat.max() < 1.05


@pytest.mark.parametrize("model", MODELS)
def test_single_precision_is_enough_for_the_largest_cohort(model, priors, chains):
    random = np.random.default_rng(1)
    cells = cell_probabilities(
        random.uniform(1, 1.5, 300), 0.3, 0.003, 0.05 if model == "loh" else None
    )
    problem = problem_of(random.multinomial(50_000, cells), model, priors, tau=0.1)
    expected = expit(exact.single_log_odds(exact.log_bayes_factors(problem), priors))
    gaps = sample(problem, priors, chains, 1).single.posterior - expected
    assert expected.max() > 0.1
    assert gaps.abs().max() < 0.015
    assert abs(gaps.mean()) < 0.001


def test_a_set_of_a_thousand_snps_does_not_overflow(priors):
    counts = np.random.default_rng(1).multinomial(800, plain.cells(3, 0.3, 0.002, 0.2), 1000)
    sampled = sample(problem_of(counts, "loh", priors), priors, Chains(2, 20, 5, 1), 1000)
    assert sampled.sets.posterior[0] == pytest.approx(1)


def test_thinned_snps_stay_out_of_their_set(priors, chains):
    counts = np.array([[392, 2, 0, 17, 271, 82, 0, 1, 72], [392, 2, 0, 40, 271, 40, 0, 1, 72]])
    problem = problem_of(counts, "loh", priors)
    sampled = sample(problem, priors, chains, 2, in_multi=[False, True])
    alone = exact.set_log_odds(exact.log_bayes_factors(problem)[1:], np.zeros(1, int), 1, priors)
    assert sampled.sets.posterior[0] == pytest.approx(expit(alone[0]), abs=0.01)
    assert sampled.single.posterior[0] > 0.99
    assert np.isnan(sampled.multi.posterior[0])


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_effective_size_of_a_known_process(correlation):
    draws = np.random.default_rng(2).standard_normal((3, 20_000))
    for t in range(1, draws.shape[1]):
        draws[:, t] += correlation * draws[:, t - 1]
    rhat, ess = convergence(draws, np.empty(draws.size))
    assert ess == pytest.approx(draws.size * (1 - correlation) / (1 + correlation), rel=0.1)
    assert rhat == pytest.approx(1, abs=0.005)


def test_split_rhat_sees_a_drifting_chain():
    draws = np.random.default_rng(2).standard_normal((3, 600)) + np.linspace(0, 3, 600)
    halves = draws.reshape(6, 300)
    within = halves.var(axis=1, ddof=1).mean()
    expected = np.sqrt((within * 299 / 300 + halves.mean(axis=1).var(ddof=1)) / within)
    assert convergence(draws, np.empty(draws.size))[0] == pytest.approx(expected)
    assert expected > 1.15


def test_histogram_quantiles_are_close_to_sorted_ones():
    values, found = np.random.default_rng(2).normal(0, 0.3, 5000), np.empty(3)
    quantiles(values, -2.5, 2.5, (0.025, 0.5, 0.975), found)
    assert found == pytest.approx(np.quantile(values, [0.025, 0.5, 0.975]), abs=0.005)
