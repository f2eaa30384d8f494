import numpy as np
import pytest
from numba import TypingError

from pairgwas.imbalance.evidence.miscalls import STRENGTHS, fit_chances, usual_chances
from pairgwas.imbalance.hmm.forward_backward import (
    forward_backward,
    toward_b,
    toward_b_by_neighbors,
)
from pairgwas.imbalance.hmm.states import N_STATES, state_prior
from support import plain_haplotypes

PRIOR = state_prior(np.array([0.4, 0.02, 0.3, 0.1, 0.13, 0.05]))


@pytest.mark.parametrize("n", [1, 2, 3, 3000])
def test_the_hmm_matches_its_plain_twin(n):
    random = np.random.default_rng(n)
    likelihoods = (1e-4 + random.random((n, N_STATES)) ** 4).astype(np.float32)
    redraws = (10 ** random.uniform(-7, -1, n)).astype(np.float32)
    crossings = random.choice([1e-4, 0.1, 0.5, 0.97, 0.9999], n).astype(np.float32)
    posteriors, rows = np.empty_like(likelihoods), np.arange(n, dtype=np.uint32)
    fit = forward_backward(likelihoods, rows, PRIOR, redraws, crossings, posteriors)
    expected, log_likelihood = plain_haplotypes.hmm(likelihoods, PRIOR, redraws, crossings)
    assert posteriors == pytest.approx(expected, abs=2e-5)
    assert fit == pytest.approx(log_likelihood, rel=1e-5)
    d = expected[:, 1:6].sum(axis=1) - expected[:, 6:].sum(axis=1)
    assert toward_b(posteriors) == pytest.approx(d, abs=2e-5)
    by_neighbors, hidden = toward_b_by_neighbors(posteriors, likelihoods, rows), likelihoods.copy()
    hidden[n // 2] = 1
    expected = plain_haplotypes.hmm(hidden, PRIOR, redraws, crossings)[0][n // 2]
    assert by_neighbors[n // 2] == pytest.approx(expected[1:6].sum() - expected[6:].sum(), abs=1e-4)


def test_rounding_does_not_pile_up_along_a_long_chromosome():
    random, n = np.random.default_rng(1), 60_000
    likelihoods = random.uniform(1e-3, 1, (n, N_STATES)).astype(np.float32)
    redraws, crossings = np.full(n, 1e-6, np.float32), random.random(n, np.float32)
    posteriors, rows = np.empty_like(likelihoods), np.arange(n, dtype=np.uint32)
    forward_backward(likelihoods, rows, PRIOR, redraws, crossings, posteriors)
    expected, _ = plain_haplotypes.hmm(likelihoods, PRIOR, redraws, crossings)
    assert np.abs(posteriors - expected).max() < 1e-4


def test_the_hmm_refuses_arrays_that_its_vectors_would_misread():
    likelihoods, links = np.ones((4, N_STATES), np.float32), np.zeros(4, np.float32)
    for wrong in (likelihoods.astype(float), np.asfortranarray(likelihoods)):
        with pytest.raises(TypingError):
            forward_backward(wrong, np.arange(4), PRIOR, links, links, np.empty_like(likelihoods))


def test_a_rare_fault_is_fitted_and_sound_sites_borrow_from_each_other():
    random = np.random.default_rng(1)
    tumors = np.tile([200] + [10] * 2 * len(STRENGTHS), (3000, 1))
    chances = np.tile(usual_chances(0.002), (3000, 1))
    chances[1] = usual_chances(0.35)
    shown = random.binomial(tumors, chances)
    fitted = fit_chances(np.stack([shown, tumors - shown], axis=1))
    assert fitted[1, 0] == pytest.approx(0.35, abs=0.05)
    assert np.abs(fitted - chances).mean() < np.abs(shown / tumors - chances).mean() / 2
