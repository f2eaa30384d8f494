"""The haplotype test on read depths and BAF, on simulated cohorts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from pairgwas.association.outputs import HAPLOTYPE_RECORD, HAPLOTYPE_TESTS
from pairgwas.imbalance.artifacts.masks import Mask
from pairgwas.imbalance.evidence.allele_shares import AlleleShares
from pairgwas.imbalance.evidence.allelic_data import AllelicSource
from pairgwas.imbalance.evidence.normal_sites import Sites
from pairgwas.imbalance.evidence.share_likelihoods import STEPS_PER_LOGIT
from pairgwas.imbalance.evidence.shrinkage import shrunk
from pairgwas.imbalance.fitted import D_SCALE
from pairgwas.imbalance.hmm.heterozygotes import Heterozygotes
from pairgwas.imbalance.hmm.states import LOGIT_STRENGTHS
from pairgwas.imbalance.phasing.given import given_phase
from pairgwas.imbalance.phasing.phaser import SWITCH_CHANCES
from pairgwas.io.store.fields import BAF, DEPTHS
from support.fits import (
    assert_same_fits,
    fit_block,
    fit_cohort,
    other_way_round,
    simulated,
    z_scores,
)
from support.stages import selected_cohort
from trials import pipeline


@pytest.mark.parametrize("call_field", [DEPTHS, BAF], ids=["depths", "baf"])
def test_the_likelihoods_are_the_documented_ones(call_field):
    random, n = np.random.default_rng(1), 200
    total = random.integers(1, 300, n) if call_field is DEPTHS else np.full(n, 10_000)
    of_b = random.binomial(total, random.uniform(0, 1, n))
    offsets = random.integers(-200, 200, n) / STEPS_PER_LOGIT
    toward_alt = random.choice([-1.0, 1.0], n)
    spread = random.uniform(0.02, 0.06, n)
    weights = None if call_field is DEPTHS else np.float32(0.25 / spread**2)
    sites = Sites(offsets, weights, toward_alt, np.zeros(n, int))
    allelic_data = np.column_stack([total - of_b, of_b]).astype(np.uint16)
    shares = replace(
        AlleleShares.unfitted([allelic_data.view(np.uint32)[:, 0]], sites), biases=np.array([0.125])
    )
    found = np.empty((n, 11), np.float32)
    shares.likelihoods(Heterozygotes(0, np.arange(n), None, None), found)

    means = expit(
        (offsets + 0.125 * toward_alt)[:, None] + np.r_[0, LOGIT_STRENGTHS, -LOGIT_STRENGTHS]
    ).T
    if call_field is DEPTHS:
        logs = stats.binom.logpmf(of_b, total, means) / (1 + 0.004 * (total - 1))
    else:
        logs = stats.t.logpdf(of_b / total, 7, means, spread * np.sqrt(5 / 7))
    assert found == pytest.approx(np.exp(logs - logs.max(axis=0)).T + 1e-4, rel=2e-3)


def test_shrinkage_pulls_in_noise_and_keeps_a_rare_fault():
    random = np.random.default_rng(1)
    sides = random.choice([-1, 1], 5000)
    truth = -0.1 * sides + random.normal(0, 0.05, 5000)
    truth[0] = 1.5
    estimates = truth + random.normal(0, 0.15, 5000)
    found = shrunk(estimates / 0.15**2, np.full(5000, 0.15**-2), sides)
    assert found[0] == pytest.approx(1.5, abs=0.3)
    assert np.std(found - truth) < 0.055


@pytest.mark.parametrize("null", ["exomes", "BAF, 800 pairs"])
def test_nearly_all_that_can_be_known_is_found_and_calls_find_less(null):
    cohort = simulated(null, snps=4000, chromosomes=8, planted=8, odds=3, spacing=4000)
    found = []
    for i, block in enumerate(cohort.chromosomes()):
        row = block.sites.snp.tolist().index(cohort.planted[i]["snp"])
        fits = fit_block(block, cohort.settings.allelic_data), fit_block(block, None)
        d, d_squared = np.array([(s.snps.sum_d[row], s.snps.sum_d_squared[row]) for s in fits]).T
        found.append([block.all_knowing_chi_square(row), *d**2 / d_squared, d[0], d_squared[0]])
    all_knowing, by_allelic_data, by_calls, d, d_squared = np.sum(found, axis=0)
    assert by_allelic_data > 0.85 * all_knowing
    assert by_calls < 0.75 * by_allelic_data
    assert (d_squared + d) / (d_squared - d) == pytest.approx(3, rel=0.2)


@pytest.fixture(scope="module")
def block():
    [block] = simulated("exomes", pairs=200, snps=800, planted=1, odds=9).chromosomes()
    return block


def test_it_does_not_matter_which_allele_is_b_or_how_many_threads(block, monkeypatch):
    turned = np.random.default_rng(1).random(len(block.sites)) < 0.5
    calls = {name: other_way_round(getattr(block, name), turned) for name in ("normals", "tumors")}
    allelic_data = np.where(
        turned[:, None, None], block.allelic_data[..., ::-1], block.allelic_data
    )
    other = fit_block(
        replace(block, **calls, allelic_data=allelic_data), DEPTHS, np.where(turned, -1, 1)
    )
    fits = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        fits.append(fit_block(block, DEPTHS))
    assert np.where(turned, -other.snps.sum_d, other.snps.sum_d) == pytest.approx(
        fits[0].snps.sum_d, abs=0.01
    )
    assert_same_fits(*fits)


def test_tumors_without_allelic_data_use_their_calls_and_normals_need_none(block):
    whole, allelic_data = fit_block(block, DEPTHS), block.allelic_data.copy()
    allelic_data[:, :200] = allelic_data[:, 350:] = 0
    mixed = fit_block(replace(block, allelic_data=allelic_data), DEPTHS)
    assert mixed.tumors.evidence.tolist() == ["depths"] * 150 + ["calls"] * 50
    assert set(mixed.segments.patient[mixed.segments.minor_share.isna()]) <= set(range(150, 200))
    assert mixed.segments.minor_share.isna().any()
    assert np.corrcoef(mixed.snps.sum_d, whole.snps.sum_d)[0, 1] > 0.9
    assert not mixed.snps.control_n_informative.any()


def test_the_homozygotes_tell_whose_share_baf_is():
    [block] = simulated("BAF, 800 pairs", pairs=100, snps=600, dead_probes=0).chromosomes()
    turned = np.random.default_rng(1).random((600, 1, 1)) < 0.5
    allelic_data = np.where(turned, block.allelic_data[..., ::-1], block.allelic_data)
    expected = fit_block(block, BAF).snps.sum_d.tolist()
    assert fit_block(
        replace(block, allelic_data=allelic_data), BAF
    ).snps.sum_d.tolist() == pytest.approx(expected)
    meaningless = np.random.default_rng(1).permutation(block.allelic_data, axis=1)
    meaningless[::2, ::2] = meaningless[::2, ::2, ::-1]
    meaningless[1::2, 1::2] = meaningless[1::2, 1::2, ::-1]
    assert set(fit_block(replace(block, allelic_data=meaningless), BAF).tumors.evidence) == {
        "calls"
    }


def test_the_normals_expose_duplications_and_paralogs():
    study = fit_cohort(simulated("exomes", spacing=5000, duplications=0.5, paralogs=1, pairs=600))
    [fitted], [duplications], sites = study.fits, study.cohort.duplications, study.snps
    inside = np.any([sites.pos.between(d.start, d.end) for d in duplications.itertuples()], axis=0)
    sound = ~inside & (sites.paralog == 0) & (sites.normal_offset.abs() < 0.45)
    assert (fitted.snps.masked[inside] != Mask.NONE).mean() > 0.7
    assert (fitted.snps.masked[sites.paralog > 0.2] != Mask.NONE).mean() > 0.9
    assert (fitted.snps.masked[sound] != Mask.NONE).mean() < 0.03


def test_duplications_and_paralogs_give_no_hit(tmp_path):
    sizes = {"pairs": 600, "snps": 4000, "chromosomes": 1, "duplications": 0.5, "paralogs": 1}
    _, study = selected_cohort(tmp_path, "exomes", **sizes)
    pipeline.scan(study)
    assert study.load(HAPLOTYPE_TESTS).retention_chi_square.max() < 20
    assert study.record(HAPLOTYPE_RECORD)["tau"] < 0.05


def test_a_preference_in_the_normals_alone_shows_in_the_control(block):
    exchanged = np.roll(block.allelic_data, 200, axis=1)
    clean, found = (
        fit_block(block, DEPTHS),
        fit_block(replace(block, allelic_data=exchanged), DEPTHS),
    )
    causal = np.nanargmax(np.abs(z_scores(clean)))
    assert (found.snps.masked == Mask.DUPLICATED).mean() < 0.03
    assert clean.snps.control_n_informative.mean() < 0.5
    assert found.snps.control_sum_d[causal] ** 2 > 9 * found.snps.control_sum_d_squared[causal]


@pytest.fixture(scope="module")
def faint():
    cohort = simulated("6% tumor", snps=6000, planted=1, odds=9, gains=0, subclonal=0)
    [block] = cohort.chromosomes()
    return block, block.sites.snp.tolist().index(cohort.planted[0]["snp"])


def given(block, first_haplotype):
    source = AllelicSource(DEPTHS, block.allelic_data.astype(np.uint16).__getitem__, np.ones(6000))
    calls, positions = (block.normals, block.tumors), block.sites.pos.to_numpy()
    return given_phase(*calls, positions, 1 + first_haplotype, None, [source])


def test_faint_tumors_give_most_of_what_can_be_known(faint):
    """With the true phase, since the simulator's LD is shorter than a real genome's."""
    block, row = faint
    found = fit_block(block, DEPTHS, given=given(block, block.alleles[..., 0]))
    assert z_scores(found)[row] ** 2 > 0.85 * block.all_knowing_chi_square(row) > 15


def test_faint_tumors_tell_how_good_a_given_phase_is(faint):
    block, _ = faint
    true, switched = (
        given(block, first) for first in (block.alleles[..., 0], block.first_haplotype)
    )
    assert np.median(SWITCH_CHANCES[true.sureness[:][block.normals == 1]]) < 0.003
    assert (
        0.009 < np.median(SWITCH_CHANCES[switched.sureness[:][block.normals == 1]]) < 0.04
    )  # it has 2%


def test_a_preference_masks_nothing_where_the_phase_is_poor_and_most_tumors_are_imbalanced():
    sound = {"site_bias": 0.05, "skewed_sites": 0, "duplications": 0, "paralogs": 0}
    hard = {"assay": "genome", "lowest_purity": 0.7, "loh": 0.9, "ld_length": 3000, "odds": 9}
    cohort = simulated("exomes", pairs=300, snps=4800, chromosomes=12, planted=12, **sound, **hard)
    study = fit_cohort(cohort)
    causal = study.snps.merge(pd.DataFrame(cohort.planted), on="snp")
    assert not causal.retention_masked.any()
    assert study.snps.retention_masked.mean() < 0.005
    assert (causal.retention_odds > 3).all()


def test_each_kit_gets_offsets_of_its_own():
    cohort = simulated("exomes", pairs=600, snps=1500, kits=2, site_bias=0.3, duplications=0)
    [block] = cohort.chromosomes()
    apart, together = (fit_block(block, DEPTHS, kits=kits) for kits in (cohort.patients.kit, None))
    for kit in (1, 2):
        d = apart.d[:][:, cohort.patients.kit == kit] / D_SCALE
        chi_square = d.sum(axis=1) ** 2 / np.square(d).sum(axis=1).clip(1e-9)
        assert 0.8 < chi_square[block.sites[f"targeted_by_{kit}"]].mean() < 1.15
    # Under one fit, sites whose bias differs between the kits look noisy.
    assert (apart.snps.masked == Mask.NOISY).sum() < (together.snps.masked == Mask.NOISY).sum() / 3


def test_a_faulty_plate_gets_offsets_of_its_own():
    [fitted] = fit_cohort(simulated("BAF with a plate", snps=3000, dead_probes=0)).fits
    assert 0.75 < (fitted.snps.sum_d**2 / fitted.snps.sum_d_squared.clip(1e-9)).mean() < 1.15
    assert (fitted.snps.masked != Mask.NONE).mean() < 0.06


def test_segments_have_the_share_that_copy_numbers_and_purity_give():
    study = fit_cohort(simulated("exomes", pairs=150, snps=3000, duplications=0))
    found, truth = study.fits[0].segments.query("n_heterozygous >= 50"), study.cohort.losses[0]
    pairs = found.assign(middle=(found.start + found.end) // 2).merge(
        truth, on="patient", suffixes=("_found", "")
    )
    pairs = pairs[pairs.middle.between(pairs.start, pairs.end)]
    purity = study.cohort.patients.purity.to_numpy()[pairs.patient]
    minor, major = (1 + purity * (pairs[name] - 1) for name in ("minor", "major"))
    assert len(pairs) > 0.95 * len(found) > 80
    assert pd.Series(pairs.minor_share - minor / (minor + major)).abs().quantile(0.9) < 0.025


@pytest.mark.parametrize("call_field", [DEPTHS, BAF], ids=["depths", "baf"])
@pytest.mark.parametrize(("snps", "pairs"), [(1, 2), (50, 2), (50, 10)])
@pytest.mark.parametrize("kept", [0, 1])
def test_tiny_and_empty_inputs(call_field, snps, pairs, kept):
    null = "exomes" if call_field is DEPTHS else "BAF, 800 pairs"
    [block] = simulated(null, snps=snps, pairs=pairs).chromosomes()
    fitted = fit_block(replace(block, allelic_data=block.allelic_data * kept), call_field)
    assert np.isfinite(
        [
            fitted.snps.sum_d,
            fitted.snps.sum_d_squared,
            fitted.snps.control_sum_d,
            fitted.snps.shown_a,
        ]
    ).all()
    assert (fitted.snps.n_informative <= (block.normals == 1).sum(axis=1)).all()
