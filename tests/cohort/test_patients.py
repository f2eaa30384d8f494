import allel
import numpy as np
import pandas as pd
import pytest

from pairgwas.base.config import section
from pairgwas.cohort.ancestry import select_ancestry
from pairgwas.cohort.blocks import block_calls
from pairgwas.cohort.pair_checks import PairLimits, check_pairs, judge_pairs
from pairgwas.cohort.panel import choose_panel
from pairgwas.cohort.pca import principal_components
from pairgwas.inputs.roster import build_roster
from support.genotypes import build_store
from support.studies import read, simulate

LIMITS = PairLimits(**section("pair_checks"))


def test_real_pairs_pass_and_faulty_ones_do_not():
    real = np.array(
        [
            [8779, 235, 56, 1729, 3532, 1691, 44, 275, 8339],
            [8847, 223, 0, 143, 6630, 179, 0, 187, 8471],
            [7342, 218, 50, 2649, 3420, 2649, 22, 209, 7763],
        ]
    )
    faulty = {
        "not the same person": [500, 300, 60, 300, 400, 200, 60, 200, 200],
        "reversed pair": real[0].reshape(3, 3).T.ravel(),
        "not the same person, or contaminated": [800, 200, 0, 150, 700, 150, 0, 200, 800],
    }
    found = judge_pairs(np.vstack([real, *faulty.values()]), LIMITS).reason
    assert found.tolist() == ["", "", "", *faulty]


def checked(store, pairs, labels=None):
    patients = build_roster(
        store.samples, False, str(pairs), labels=labels and str(labels)
    ).patients
    panel = choose_panel(store, store.columns(patients.normal))
    return panel, check_pairs(store, panel, patients, LIMITS)


@pytest.mark.parametrize("pairs", [12, 30, 400])
@pytest.mark.parametrize("seed", range(3))
def test_one_ancestry_is_not_cut_in_pieces(tmp_path, pairs, seed):
    simulate(tmp_path / "s", "--pairs", pairs, "--other-ancestry", 0, "--seed", seed)
    store = build_store(tmp_path, vcf=[tmp_path / "s/cohort.vcf.gz"])
    panel, patients = checked(store, tmp_path / "s/pairs.tsv")
    assert (select_ancestry(store, panel, patients, "largest", 4).reason == "").all()


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("others", [0.02, 0.5])
def test_the_largest_ancestry_is_kept(tmp_path, labelled, others):
    simulate(tmp_path / "s", "--pairs", 300, "--snps", 12_000, "--other-ancestry", others)
    store = build_store(tmp_path, vcf=[tmp_path / "s/cohort.vcf.gz"])
    labels = tmp_path / "s/labels.tsv" if labelled else None
    panel, patients = checked(store, tmp_path / "s/pairs.tsv", labels)
    kept = select_ancestry(store, panel, patients, "largest", 4).reason == ""
    assert kept.tolist() == (read(tmp_path / "s/truth/patients.tsv").ancestry == "white").tolist()


@pytest.mark.parametrize("pairs", [60, 420])
def test_pca_matches_a_plain_one_on_any_threads(tmp_path, monkeypatch, pairs):
    simulate(tmp_path / "s", "--pairs", pairs, "--other-ancestry", 0.6, "--no-calls", 0)
    store, normals = build_store(tmp_path, vcf=[tmp_path / "s/cohort.vcf.gz"]), np.arange(pairs)
    panel = choose_panel(store, normals)
    calls = np.vstack([block_calls(store, own, normals) for _, own in panel.groupby("chrom")])
    expected = allel.pca(calls, 2, scaler="patterson")[0] / np.sqrt(2 * len(calls))
    found = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(principal_components(store, panel, normals, 2).scores)
    assert np.array_equal(*found)
    assert np.abs(found[0]) == pytest.approx(np.abs(expected), abs=1e-3)


def test_real_continents_part_without_labels(data, tmp_path):
    folder = data / "cohorts/mixed"
    store = build_store(tmp_path, plink=folder / "cohort")
    panel, patients = checked(store, folder / "pairs.tsv")
    found = select_ancestry(store, panel, patients, "largest", 4).set_index("patient")
    truth = pd.read_csv(folder / "true_populations.tsv", sep="\t", index_col="sample").super_pop
    kept = (found.reason == "").groupby(truth).mean()
    assert kept["EUR"] > 0.97
    assert kept["AFR"] == kept["EAS"] == 0


@pytest.mark.parametrize(
    "populations", ["CEU GBR FIN TSI IBS", "CEU GBR FIN", "CHB CHS JPT", "YRI LWK"]
)
def test_a_real_continent_is_not_cut_in_pieces(data, tmp_path, populations):
    store = build_store(tmp_path, plink=data / "genotypes/1kg_p1")
    people = read(data / "genotypes/1kg_p1.samples.tsv").query("pop in @populations.split()")
    patients = pd.DataFrame({"normal": people["sample"], "label": "", "reason": ""})
    patients = patients.assign(tumor=None, stratum=None)
    panel = choose_panel(store, store.columns(patients.normal))
    kept = select_ancestry(store, panel, patients, "largest", 4).reason == ""
    print(populations, kept.groupby(people["pop"]).mean().round(2).to_dict())
    # CHS and LWK have close relatives, who make a component of their own and are dropped.
    least = people["pop"].isin(["CHS", "LWK"]).map({True: 0.85, False: 0.95})
    assert (kept.groupby(people["pop"]).transform("mean") >= least).all()
