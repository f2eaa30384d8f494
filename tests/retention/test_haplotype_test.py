import numpy as np
import pandas as pd
import pytest

from pairgwas.cohort.outputs import SNPS
from pairgwas.retention import hmm
from pairgwas.retention import outputs as out
from pairgwas.retention.scan import UNIT, encode, scan_patients
from pairgwas.retention.stages import scan_tumors, score_retention
from pairgwas.retention.statistics import retention_tests
from pairgwas.simulate.calling import chance_loss_shows
from support import plain
from support.stages import selected_cohort

NULLS = {
    "no bias": {"bias": 0, "switch_error": 0},
    "bias 0.3": {"bias": 0.3},
    "bias 0.6": {"bias": 0.6},
    "bias 0.6, switches 10%": {"bias": 0.6, "switch_error": 0.1},
    "bias 0.6, switches 10%, purity 0.3": {"bias": 0.6, "switch_error": 0.1, "highest_purity": 0.3},
    "bias 0.6, switches 10%, purity 1": {"bias": 0.6, "switch_error": 0.1, "lowest_purity": 1},
    "no-calls": {"bias": 0.6, "switch_error": 0.1, "unclear_no_calls": 0.4, "no_calls": 0.02},
}


def test_forward_backward_matches_the_textbook():
    random = np.random.default_rng(1)
    n = 900
    seen = random.choice(5, n, p=[0.6, 0.2, 0.1, 0.05, 0.05]).astype(np.uint8)
    gaps, new_set = random.integers(1, 300_000, n).astype(float), random.random(n) < 0.05
    gaps[[0, 400]] = 0
    shows, error, no_call, lost_no_call, switch, enter, leave, share = rates = np.array(
        [0.4, 0.01, 0.02, 0.1, 0.05, 2e-7, 3e-7, 0.3]
    )

    def emissions(first, second, missing):
        called = np.array([1 - first - second, first, second, 0, first + second])
        return called * (1 - missing) + np.eye(5)[3] * missing

    def moves(gap, is_new):
        a, b = (enter * gap, leave * gap) if gap else (share, 1 - share)
        s = 0.5 if is_new or not gap else switch + gap / 2e7
        stay, cross = (1 - b) * (1 - s), (1 - b) * s
        return np.array([[1 - a, a / 2, a / 2], [b, stay, cross], [b, cross, stay]])

    by_state = [(error, error, no_call), (shows, error, lost_no_call), (error, shows, lost_no_call)]
    emitted = np.array([emissions(*own) for own in by_state]).T[seen]
    expected = plain.hmm_posteriors(np.eye(3)[0], list(map(moves, gaps, new_set)), emitted)
    states = np.empty((n, 3))
    hmm.forward_backward(seen, gaps, new_set, rates, states, np.empty(8), np.empty(8))
    assert states == pytest.approx(expected, abs=1e-10)


def scanned(tmp_path, **options):
    cohort, study = selected_cohort(tmp_path, **options)
    study.write(scan_tumors(study))
    study.write(score_retention(study))
    return cohort, study


@pytest.mark.parametrize("null", NULLS)
def test_retention_p_holds_its_level(tmp_path, null):
    _, study = scanned(tmp_path, snps=50_000, chromosomes=4, loh=0.3, **NULLS[null])
    p = study.load(out.RETENTION).retention_p.dropna()
    print(f"{null}: {len(p)} SNPs; {(p < 0.05).mean():.3%} {(p < 0.001).mean():.3%}")
    assert len(p) > 40_000
    assert (p < 0.05).mean() <= 0.065
    assert (p < 0.001).mean() <= 0.002


def test_tumors_without_loh_give_no_signal(tmp_path):
    _, study = scanned(tmp_path, pairs=300, snps=12_000, chromosomes=2, loh=0)
    assert not (study.load(out.RETENTION).retention_p < 0.01).any()
    assert study.load(out.SHARD_SEGMENTS).eval("end - start").sum() < 1e-4 * 300 * 60e6


def overlap(one, other):
    both = one.merge(other, on=["patient", "chrom"])
    return (
        (np.minimum(both.end_x, both.end_y) - np.maximum(both.start_x, both.start_y)).clip(0).sum()
    )


@pytest.mark.parametrize("purities", [(0.306, 0.306), (0.306, 1)])
def test_loh_segments_are_found_and_rates_are_fitted(tmp_path, purities):
    assert 0.1 <= chance_loss_shows(np.array(purities[0])) < 0.101
    settings = {"pairs": 150, "snps": 90_000, "chromosomes": 3, "spacing": 3000}
    cohort, study = scanned(
        tmp_path, **settings, lowest_purity=purities[0], highest_purity=purities[1]
    )
    truth, called = pd.concat(cohort.losses), study.load(out.SHARD_SEGMENTS)
    called["patient"] = called.patient.str[1:].astype(int) - 1
    long = truth[truth.end - truth.start > 5e6]
    found = overlap(long, called) / (long.end - long.start).sum()
    right = overlap(truth, called) / (called.end - called.start).sum()
    print(f"purity {purities}: {found:.2%} found, {right:.2%} right")
    assert found >= 0.95
    assert right >= 0.95

    rates = study.load(out.SHARD_RATES).loc[long.patient.unique()]
    shows = chance_loss_shows(cohort.patients.purity.to_numpy())[rates.index]
    assert np.median(np.abs(rates.shows - shows)) < 0.02
    assert rates.switch.median() == pytest.approx(0.02, abs=0.01)
    bins = study.load(out.LOH_FREQUENCY)
    middle = bins.iloc[len(bins) // 6]
    covering = truth.query("chrom == @middle.chrom and start < @middle.start < end")
    assert middle.loh_frequency == pytest.approx(len(covering) / 150, abs=0.02)


def test_the_odds_and_their_intervals_fit_the_planted_ones(tmp_path):
    cohort, study = scanned(
        tmp_path, pairs=1500, snps=22_000, chromosomes=22, planted=22, odds=3, bias=0.2
    )
    causal = study.snps([SNPS, out.RETENTION]).merge(pd.DataFrame(cohort.planted), on="snp")
    odds = ["retention_odds", "retention_odds_low", "retention_odds_high"]
    against = causal.effect_allele != causal.favored_allele
    causal.loc[against, odds] = 1 / causal.loc[against, [odds[0], odds[2], odds[1]]].to_numpy()
    assert np.exp(np.log(causal.retention_odds).mean()) == pytest.approx(3, rel=0.12)
    assert ((causal.retention_odds_low < 3) & (causal.retention_odds_high > 3)).sum() >= 19
    assert (causal.retention_p < 1e-4).all()


def test_the_odds_are_for_the_effect_allele():
    sums = np.array([[20 / UNIT, 40 / UNIT, 40, 40, 40]] * 2 + [[0, 0, 0, 9, 0]], np.int64)
    tests, _ = retention_tests(sums, np.array([False, True, False]))
    assert tests.retention_odds[:2].tolist() == pytest.approx([30.5 / 10.5, 10.5 / 30.5])
    assert tests.retention_chi_square[0] == pytest.approx(10)
    assert np.isnan(tests.retention_p[2])


def test_phase_is_not_carried_across_phase_sets():
    """Every SNP but one shows the first haplotype, and that one is alone in its phase set."""
    n, lone = 200, 100
    normals, phase = np.ones((n, 1), np.uint8), np.full((n, 1), 2, np.uint8)
    tumors, sets = np.full((n, 1), 2, np.uint8), np.zeros((n, 1), np.int32)
    tumors[lone] = 1
    places = np.ones(n, int), np.arange(1, n + 1) * 5000

    def evidence():
        return scan_patients(encode(normals, tumors, phase, sets), *places).sums[lone, 0] * UNIT

    assert evidence() > 0.9
    sets[lone] = 7
    assert evidence() == pytest.approx(0, abs=1e-6)
