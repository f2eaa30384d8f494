import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pairgwas.base.errors import InputError
from pairgwas.cohort.outputs import SNPS
from pairgwas.findings.outputs import SIGNALS
from pairgwas.haplotypes.leans import read_leans
from pairgwas.haplotypes.outputs import RETENTION
from pairgwas.people.outputs import FROM_BARCODES
from pairgwas.people.tcga_sheets import normal_kind, plate
from pairgwas.strata.covariates import read_covariates
from pairgwas.strata.levels import SMALL_LEVELS, levels_of
from pairgwas.strata.stages import stratify
from support.browser import assert_nothing_is_cut_off, column, opened
from support.genotypes import write
from support.pages import assert_shows
from support.stages import analyzed, put, reported, selected_cohort
from support.studies import read


def files_for(cohort, folder):
    cohort.patients.to_csv(folder / "covariates.csv", index=False)
    return {"covariates": [str(folder / "covariates.csv")]}


@pytest.fixture(scope="module")
def subtyped(tmp_path_factory):
    """Only subtype A favors an allele. The last 25 patients have a plate of their own."""
    folder = tmp_path_factory.mktemp("subtyped")
    sizes = {"pairs": 600, "snps": 3000, "chromosomes": 3, "spacing": 10_000}
    cohort, study = selected_cohort(folder, **sizes, planted=1, odds=12, subtype=0.5)
    barcodes = {"normal_kind": "blood", "plate": ["A001"] * 575 + ["A002"] * 25}
    put(study, FROM_BARCODES, cohort.patients[["patient"]].assign(**barcodes))
    settings = {"strata": ["subtype", "purity"], "forest": {"enabled": False}}
    reported(analyzed(study), files_for(cohort, folder), **settings)
    return cohort, study


def test_an_effect_in_one_subtype_is_found_there_and_is_heterogeneous(subtyped):
    cohort, study = subtyped
    [planted], genes = cohort.planted, read(study.folder / "strata/genes.tsv.gz")
    own = genes.query(f"stratum == 'subtype' and gene == '{planted['gene']}'").set_index("level")
    assert own.q_value["A"] < 1e-6 < 0.2 < own.q_value["B"]
    assert own.heterogeneity_p["A"] < 1e-4
    first = read(study.folder / "strata/signals.tsv").query("signal == 1").set_index("level")
    assert first.odds_low["A"] < 12 < first.odds_high["A"]
    assert first.odds_low["B"] < 1 < first.odds_high["B"]
    assert first.heterogeneity_p["A"] < 1e-4
    assert first.p_without["B"] < 1e-8 < 0.05 < first.p_without["A"]


def test_the_levels_and_their_numbers_follow_from_the_patients(subtyped):
    cohort, study = subtyped
    levels = read(study.folder / "strata/levels.tsv").set_index("level")
    assert levels.stratum.tolist() == ["subtype"] * 2 + ["purity"] * 3 + ["plate"] * 2
    assert levels.n_patients[levels.stratum == "purity"].tolist() == [200] * 3
    assert set(read(study.folder / "strata/genes.tsv.gz").level) == set(levels.index) - {"A002"}

    signal = read(study.folder / "signals.tsv").iloc[0]
    [d] = read_leans(study, study.load(SNPS).query(f"snp == '{signal.lead_snp}'").index)
    people = read(study.folder / "private/strata.tsv")
    for row in read(study.folder / "strata/signals.tsv").query("signal == 1").itertuples():
        inside = cohort.patients.patient.isin(people.patient[people.level == row.level])
        assert row.n_informative == (np.abs(d[inside]) > 0.5).sum()
        rest = d[~inside]
        assert row.p_without == pytest.approx(
            stats.chi2.sf(rest.sum() ** 2 / (rest @ rest), 1), rel=1e-3
        )


def test_the_report_shows_the_levels(subtyped):
    folder = subtyped[1].folder
    first = read(folder / "strata/signals.tsv").query("signal == 1")
    with opened(folder / "report.html") as page:
        assert page.locator("#detail .forest").count() == 3
        assert "The odds differ between the levels" in page.locator(".by-group").first.inner_text()
        for name in ("level", "odds", "p_value", "p_without"):
            assert_shows(column(page, name, "#detail .by-group:nth-of-type(2)"), first[:2], name)
        assert column(page, "weakest_without", "#table-strata_signals")[0] != "NA"
    assert_nothing_is_cut_off(folder / "report.html")


def test_with_all_kept_each_ancestry_is_a_level_even_without_labels(tmp_path):
    sizes = {"pairs": 400, "snps": 4000, "chromosomes": 4, "spacing": 20_000}
    cohort, study = selected_cohort(tmp_path, **sizes, other_ancestry=0.5)
    study.write(stratify(analyzed(study), [], {}))
    found = read(study.folder / "private/strata.tsv").merge(cohort.patients)
    assert set(found.stratum) == {"ancestry"}
    assert len(found) > 390
    assert found.groupby("level").ancestry.nunique().tolist() == [1, 1, 1]
    assert read(study.folder / "filters.tsv").set_index("step").removed["Hardy-Weinberg (HWE)"] < 3


@pytest.mark.slow
@pytest.mark.parametrize("null", ["a plate", "BAF with a plate"])
def test_null_levels_and_their_heterogeneity_hold_their_level(tmp_path, null):
    """A faulty plate, thirds of purity, and twelve random plates. SNPs stand in for signals."""
    cohort, study = selected_cohort(tmp_path, null, pairs=720, snps=24_000)
    cohort.patients["batch"] = np.arange(720) % 12
    signals = (
        analyzed(study).load(SNPS)[::12].join(study.load(RETENTION)).dropna(subset="retention_p")
    )
    leads = {
        "signal": range(len(signals)),
        "lead_snp": signals.snp,
        "favored_allele": signals.effect_allele,
    }
    stand_ins = signals.assign(**leads, n_informative=0, n_credible=0).reset_index()
    put(study, SIGNALS, stand_ins.reindex(columns=list(SIGNALS.columns)))
    study.write(stratify(study, ["on_plate", "purity", "batch"], files_for(cohort, tmp_path)))
    for name, own in read(study.folder / "strata/signals.tsv").groupby("stratum"):
        for p in (own.drop_duplicates("signal").heterogeneity_p.dropna(), own.p_value.dropna()):
            print(null, name, p.name, len(p), [(p < level).mean() for level in (0.05, 0.001)])
            assert 0.02 < (p < 0.05).mean() < 0.065
            assert (p < 0.001).mean() < 0.003
    assert read(study.folder / "strata/levels.tsv").n_significant.gt(0).sum() <= 2


def sizes_of(name, cells):
    return levels_of(name, pd.Series(cells, dtype="str")).value_counts(sort=False).to_dict()


@pytest.mark.parametrize("form", ["{:.2f}", "{:.0%}", "{:.2e}", "comma"])
def test_numbers_are_cut_into_thirds_however_they_are_written(form):
    numbers = np.arange(1, 61) / 100
    cells = [f"{x:.2f}".replace(".", ",") if form == "comma" else form.format(x) for x in numbers]
    expected = {"low (up to 0.2)": 20, "middle (over 0.2, up to 0.4)": 20, "high (over 0.4)": 20}
    assert sizes_of("purity", cells) == expected


def test_codes_spellings_ties_and_small_levels():
    assert sizes_of("er", ["1", "1.0", "0", "0"] * 10) == {"0": 20, "1": 20}
    assert sizes_of("Plate ID", list("12345") * 10) == dict.fromkeys("12345", 10)
    assert sizes_of("er", ["Positive", "positive ", "ER_neg", "er neg"] * 5) == {
        "ER_neg": 10,
        "Positive": 10,
    }
    assert list(sizes_of("purity", ["1"] * 50 + ["0.2", "0.4", "0.6"] * 4).values()) == [12, 50]
    names = [f"P{i}" for i in range(12)]
    assert sizes_of("site", ["A"] * 20 + names) == {"A": 20, SMALL_LEVELS: 12}
    assert sizes_of("site", ["A"] * 20 + names[:9]) == {"A": 20}
    assert sizes_of("patient", names) == {}
    with pytest.raises(InputError, match="holds numbers, but also >90"):
        sizes_of("age", [*map(str, range(30, 80)), ">90"])


PATIENTS = pd.DataFrame({"patient": ["p1", "p2", "p3"], "normal": "n", "tumor": ["t1", "t2", "t3"]})


def test_columns_come_from_the_covariates_or_the_pairs_table(tmp_path):
    pairs = write(tmp_path / "pairs.csv", "patient,normal,tumor,Batch\np1,n,t1,x\np2,n,t2,NA\n")
    covariates = write(tmp_path / "c.tsv", "Patient ID\tER status\np1\t+\np1\t+\nt2\t-\np3\t'--\n")
    files = {"pairs": [pairs], "covariates": [covariates]}
    found = pd.DataFrame(read_covariates(["er_status", "batch", "plate"], files, PATIENTS))
    assert found.fillna("?").to_dict("list") == {
        "er_status": ["+", "-", "?"],
        "batch": ["x", "?", "?"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patient\tsubtipe\np1\tA\n", "has no column subtype.*Its columns: patient, subtipe"),
        ("patient\tsubtype\np1\tA\np1\tB\n", "line 3: subtype of p1 is B here and A above"),
        ("patient\tsubtype\nq1\tA\n", "no patient of the study has a known subtype. It lists q1"),
    ],
)
def test_a_faulty_covariates_table(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_covariates(["subtype"], {"covariates": [write(tmp_path / "c.tsv", text)]}, PATIENTS)


def test_what_a_tcga_barcode_tells():
    barcodes = ["TCGA-A1-A0SB-10B-01D-A141-01", "TCGA-A1-A0SB-11A", "P1N"]
    assert list(map(normal_kind, barcodes)) == ["blood", "solid tissue", None]
    assert list(map(plate, barcodes)) == ["A141", None, None]


def test_a_misspelled_level_is_named(tmp_path):
    cohort, study = selected_cohort(tmp_path, pairs=60, snps=600, chromosomes=1)
    subtypes = ["Luminal"] * 29 + ["Luminl", None] + ["Basal"] * 29
    cohort.patients.assign(subtype=subtypes).to_csv(table := tmp_path / "typed.csv", index=False)
    said = []
    study.write(stratify(analyzed(study), ["subtype"], {"covariates": [str(table)]}, said.append))
    assert said == [
        "subtype: no level for 1 of the patients, since too few have Luminl. Check the spelling."
    ]
