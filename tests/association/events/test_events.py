"""Preferences that were planted in one kind of event, and cohorts with none."""

import json

import numpy as np
import pytest

from pairgwas.association.events.outputs import AGREEMENT, SIGNAL_EVENTS
from pairgwas.association.outputs import HAPLOTYPE_TESTS
from pairgwas.association.signals.outputs import SIGNALS
from pairgwas.cli.ending import verdict_lines
from pairgwas.core.ranges import evenly
from pairgwas.imbalance.outputs import FITTED_SEGMENTS
from pairgwas.report.verdict.events import check_copy_numbers, in_words
from pairgwas.simulate.files.study import called_segments
from support.browser import opened
from support.stages import analyzed, reported, selected_cohort
from trials import pipeline
from trials.events import at_null_snps, with_copy_numbers

SIZES = {"pairs": 700, "snps": 4000, "chromosomes": 8}


def planted(tmp_path, kind, **options):
    cohort, study = selected_cohort(
        tmp_path, "exomes", **SIZES | options, planted=2, odds=50, favored_in=kind
    )
    return cohort, with_copy_numbers(analyzed(study), called_segments(cohort))


@pytest.fixture(scope="module")
def gained(tmp_path_factory):
    return planted(tmp_path_factory.mktemp("gained"), "gain")


def assert_told_for_what_it_is(study, kind, words):
    events, [best] = study.load(SIGNAL_EVENTS), study.load(SIGNALS).head(1).itertuples()
    rows = events[events.signal == 1].set_index("event", drop=False)
    assert rows.odds[kind] > 10 and rows.p_value[kind] < best.p_value
    assert (rows.p_value.drop(kind) > 0.01).all() and (rows.n_informative > 30).all()
    assert rows.heterogeneity_p[kind] < 1e-4
    assert in_words(rows).startswith(f"They do so {words}: ")


def test_a_preference_in_losses_alone(tmp_path):
    assert_told_for_what_it_is(
        planted(tmp_path, "loss", pairs=1500, snps=2000, chromosomes=3, gains=0.4)[1],
        "loss",
        "by losing the other allele",
    )


def test_a_preference_in_gains_alone_is_in_the_verdict_the_report_and_the_methods(gained):
    _, study = gained
    assert_told_for_what_it_is(study, "gain", "by gaining it")
    folder = reported(study, {"copy_number": [str(study.folder / "segments.tsv")]})
    said = " ".join(
        " ".join(verdict_lines(json.loads((folder / "run.json").read_text()), folder)).split()
    )
    assert "They do so by gaining it" in said and "segments good 700 of 700 tumors" in said
    with opened(folder / "report.html") as page:
        assert "by gaining it" in page.inner_text("#verdict .events")
        assert page.locator("#table-signal_events tbody tr").count() == 3 * len(study.load(SIGNALS))
        assert "copy numbers were given for 700 tumors" in page.inner_text("#methods-text")


def test_exchanged_segments_are_caught_and_left_out(gained):
    cohort, study = gained
    segments = called_segments(cohort)
    assert not with_copy_numbers(study, segments).load(AGREEMENT).is_mismatch.any()
    one, other = study.load(FITTED_SEGMENTS).groupby("patient").chrom.nunique().nlargest(2).index
    exchanged = segments.replace({"sample": {f"{one}T": f"{other}T", f"{other}T": f"{one}T"}})
    tumors = with_copy_numbers(study, exchanged).load(AGREEMENT)
    assert set(tumors.patient[tumors.is_mismatch]) == {one, other}
    matches = set(zip(*tumors.dropna()[["patient", "best_match"]].to_numpy().T, strict=True))
    assert set() < matches <= {(one, other), (other, one)}
    assert check_copy_numbers(tumors).status == "doubtful"

    names = segments["sample"].unique()
    shifted = segments.assign(
        sample=segments["sample"].map(dict(zip(names, np.roll(names, 1), strict=True)))
    )
    check = check_copy_numbers(with_copy_numbers(study, shifted).load(AGREEMENT))
    assert check.status == "doubtful" and "none was used" in check.text
    assert study.load(SIGNAL_EVENTS).p_value.isna().all()


def test_an_event_of_a_few_patients_is_not_shown(gained):
    cohort, study = gained
    segments = called_segments(cohort)
    is_loss = (segments.nMajor == 1) & (segments.nMinor == 0)
    few = segments[~is_loss | (segments["sample"] < "P00030")]
    rows = (
        with_copy_numbers(study, few)
        .load(SIGNAL_EVENTS)
        .query("signal == 1")
        .set_index("event", drop=False)
    )
    assert rows.n_patients["loss"] == 0 and rows.odds.isna().tolist() == [False, True, False]
    assert in_words(rows).endswith("There are too few losses to tell.")


@pytest.mark.slow
def test_the_kinds_and_their_heterogeneity_hold_their_level(tmp_path):
    cohort, study = selected_cohort(tmp_path, "all faults, 800 pairs", pairs=500, snps=6000)
    pipeline.scan(study)
    tested = study.load(HAPLOTYPE_TESTS).retention_p.dropna().index
    at_null_snps(study, tested[evenly(len(tested), 800)])
    rows = with_copy_numbers(study, called_segments(cohort)).load(SIGNAL_EVENTS)
    shares = (
        (rows.dropna(subset="p_value").set_index("event")[["p_value", "heterogeneity_p"]] < 0.05)
        .groupby("event")
        .mean()
    )
    print(shares, study.load(AGREEMENT).is_mismatch.sum())
    assert shares.stack().between(0.02, 0.075).all()
    assert rows.heterogeneity_p.min() > 1e-5
