import numpy as np
import pandas as pd
import pytest

from pairgwas.association.snp_tests import haplotype_tests
from pairgwas.imbalance.fitted import D_SCALE
from pairgwas.imbalance.fitting import fit_chromosome
from pairgwas.imbalance.phasing.phaser import phase
from pairgwas.io.store.packing import MISSING
from support.fits import assert_same_fits, fit_cohort, other_way_round, simulated


def fit(normals, tumors, positions, **options):
    return fit_chromosome(normals, tumors, positions, phase(normals), **options)


@pytest.fixture(scope="module")
def arrays():
    [block] = simulated("a plate", planted=1, snps=2500).chromosomes()
    return block.normals, block.tumors, block.sites.pos.to_numpy()


@pytest.mark.parametrize(
    "null",
    [
        "uneven errors in both",
        "heavy-tailed bias",
        "dead probes",
        "asymmetric no-calls",
        "lean toward REF",
        "a plate",
    ],
)
def test_the_level_holds_without_help_from_tau(null):
    [fitted] = fit_cohort(simulated(null, pairs=600, snps=10_000, spacing=10_000)).fits
    chi_square = (fitted.snps.sum_d**2 / fitted.snps.sum_d_squared.clip(1e-9))[
        fitted.snps.n_informative > 0
    ]
    assert len(chi_square) > 9500
    assert 0.88 < chi_square.mean() < 1.12
    assert 0.03 < (chi_square > 3.84).mean() < 0.065


def test_planted_alleles_are_found_with_their_odds():
    sizes = {"pairs": 800, "snps": 12_000, "chromosomes": 12}
    study = fit_cohort(simulated(**sizes, planted=12, odds=3, duplications=0))
    causal = study.snps.merge(pd.DataFrame(study.cohort.planted), on="snp")
    assert (causal.retention_p < 1e-3).all()
    assert causal.retention_chi_square.mean() > 35
    assert np.exp(np.log(causal.retention_odds).mean()) == pytest.approx(3, rel=0.15)
    assert ((causal.retention_odds_low < 3) & (causal.retention_odds_high > 3)).sum() >= 10


def test_it_does_not_matter_which_allele_is_b(arrays):
    normals, tumors, positions = arrays
    turned = np.random.default_rng(1).random(len(normals)) < 0.5
    one = fit(*arrays)
    other = fit(*(other_way_round(calls, turned) for calls in (normals, tumors)), positions)
    assert np.where(turned, -other.snps.sum_d, other.snps.sum_d) == pytest.approx(
        one.snps.sum_d, abs=2e-3
    )
    assert np.where(turned, other.snps.shown_b, other.snps.shown_a) == pytest.approx(
        one.snps.shown_a, abs=2e-3
    )


def test_the_numbers_do_not_depend_on_threads(arrays, monkeypatch):
    fits = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        fits.append(fit(*arrays))
    assert_same_fits(*fits)


def test_the_patients_d_add_up_to_the_sums(arrays):
    fitted = fit(*arrays)
    d = fitted.d[:] / D_SCALE
    assert not d[arrays[0] != 1].any()
    for power, sums in (
        (1, fitted.snps.sum_d),
        (2, fitted.snps.sum_d_squared),
        (4, fitted.snps.sum_d_fourth),
    ):
        # A d near 1 is rounded up by as much as half a step, and a power multiplies that.
        rounding = (power - 1) / 2 / D_SCALE
        assert (d**power).sum(axis=1) == pytest.approx(sums, abs=0.15, rel=rounding)
    assert np.array_equal((np.abs(d) > 0.5).sum(axis=1), fitted.snps.n_informative)


def test_dead_probes_are_masked_and_tested_through_their_neighbors():
    study = fit_cohort(simulated("dead probes", offsets=0, tumor_offsets=0))
    [fitted], snps = study.fits, study.snps
    assert (fitted.snps.masked[snps.dead] > 0).mean() > 0.9
    assert (fitted.snps.masked[~snps.dead] > 0).mean() < 0.002
    assert snps.retention_p[snps.dead].notna().mean() > 0.9
    assert snps.retention_p[snps.dead].min() > 1e-3


def test_the_tumors_of_a_faulty_plate_are_found():
    study = fit_cohort(simulated("a plate", snps=8000))
    noisy, on_plate = study.fits[0].tumors.is_noisy, study.cohort.patients.on_plate
    # In an imbalanced tumor, half of the stray calls pass for true ones.
    is_balanced = ~on_plate.index.isin(study.cohort.losses[0].patient)
    assert noisy[on_plate & is_balanced].mean() > 0.6
    assert noisy[~on_plate].mean() < 0.03


def test_segments_are_the_imbalanced_stretches():
    cohort = simulated(snps=10_000, pairs=300)
    [block] = cohort.chromosomes()
    positions = block.sites.pos.to_numpy()
    fitted, strength = fit(block.normals, block.tumors, positions), np.zeros(block.kept.shape)
    for row in fitted.segments.itertuples():
        inside = (row.start <= positions) & (positions <= row.end)
        strength[inside, row.patient] = row.strength
        assert row.n_heterozygous == (block.normals[inside, row.patient] == 1).sum()
    assert np.array_equal(fitted.snps.n_detected, (strength > 0).sum(axis=1))
    assert (block.kept[strength > 0] >= 0).mean() > 0.97
    purity, imbalanced = cohort.patients.purity.to_numpy(), block.kept >= 0
    assert (strength[imbalanced & (purity > 0.6)] > 0).mean() > 0.85
    pure, impure = (strength[(strength > 0) & some].mean() for some in (purity > 0.8, purity < 0.5))
    assert pure > 1.5 * impure


@pytest.mark.parametrize("null", ["no LOH", "probe offsets", "a plate"])
def test_balanced_tumors_give_no_segments_and_no_signal(null):
    study = fit_cohort(simulated(null, loh=0))
    assert study.fits[0].snps.n_detected.mean() < 0.002 * 400
    assert not (study.snps.retention_p < 1e-3).any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 10), (2, 300), (200, 1), (200, 10)])
@pytest.mark.parametrize("calls", [[0, 1, 2, MISSING], [0, 2], [1], [MISSING]])
def test_tiny_and_empty_inputs(shape, calls):
    normals, tumors = np.random.default_rng(1).choice(calls, (2, *shape)).astype(np.uint8)
    fitted = fit(normals, tumors, 1000 * np.arange(shape[0]))
    tests, tau = haplotype_tests(fitted.snps.assign(chrom=1))
    assert np.isfinite([fitted.snps.sum_d, fitted.snps.sum_d_squared, fitted.snps.shown_a]).all()
    assert (fitted.snps.n_informative <= (normals == 1).sum(axis=1)).all()
    assert np.array_equal(tests.retention_p.isna(), fitted.snps.n_informative == 0)
    assert not (tests.retention_p < 1e-3).any()
    assert tau == 0


def test_arrays_that_do_not_belong_together_are_refused(arrays):
    normals, tumors, positions = arrays
    with pytest.raises(ValueError, match="same SNPs"):
        fit(normals, tumors[:, 1:], positions)
    with pytest.raises(ValueError, match="order of position"):
        fit(normals, tumors, positions[::-1])
    with pytest.raises(ValueError, match="not of these normals"):
        fit_chromosome(normals, tumors, positions, phase(normals[::-1]))
    with pytest.raises(ValueError, match="calls must be"):
        fit(normals, tumors + 4, positions)
