import io
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pairgwas.cli import main
from pairgwas.published.paired.likelihood import RISKS
from pairgwas.published.paired.outputs import MODELS
from pairgwas.qc.outputs import COUNT_COLUMNS
from support import plain
from support.studies import ROOT, call, read

REFERENCE = Path(__file__).with_name("reference_fits.tsv")
ONE_CELL_ONLY = [row for n in (1, 10, 807, 100_000) for row in (n * np.eye(9, dtype=int)).tolist()]
EDGE_TABLES = [
    [520, 0, 0, 0, 252, 0, 0, 0, 35],
    [700, 3, 0, 4, 100, 2, 0, 0, 0],
    [500, 2, 0, 0, 0, 0, 0, 1, 40],
    [200, 0, 0, 0, 400, 0, 0, 0, 200],
    [5, 0, 0, 1, 3, 0, 0, 0, 1],
    [48_000, 400, 1, 2_000, 36_000, 4_000, 0, 99, 9_500],
    [25_000, 0, 0, 0, 50_000, 0, 0, 0, 25_000],
    [5, 0, 0, 0, 3, 90_000, 0, 0, 10_000],
    *ONE_CELL_ONLY,
]


@pytest.fixture
def fit(tmp_path, capsys):
    def run(table, *options):
        if not isinstance(table, pd.DataFrame):
            table = pd.DataFrame(table, columns=COUNT_COLUMNS)
        table.to_csv(tmp_path / "counts.tsv", sep="\t", index=False)
        assert main(["fit", str(tmp_path / "counts.tsv"), *options]) == 0
        return read(io.StringIO(capsys.readouterr().out))

    return run


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("engine", ["exact", "mcmc --seed 1", "mcmc --seed 2", "mcmc --seed 3"])
def test_agrees_with_the_reference_fits(fit, model, engine):
    reference = read(REFERENCE).query("model == @model").reset_index(drop=True)
    found = fit(reference, "--model", model, "--engine", *engine.split())
    assert found["case"].equals(reference["case"])
    assert found["input_R"].equals(reference["R"])
    for name in ("R", "A", "M"):
        assert found[name].to_numpy() == pytest.approx(reference[name], rel=0.01)
    for name, tolerance in {"lrt": 0.01, "log_bf": 0.05, "posterior_single": 0.02}.items():
        assert found[name].to_numpy() == pytest.approx(reference[name], abs=tolerance)


def test_exchanging_the_alleles_changes_no_loh_score(fit):
    random = np.random.default_rng(5)
    counts = [
        random.multinomial(
            int(10 ** random.uniform(1, 5)),
            plain.cells(np.exp(random.normal()), *random.uniform(0, (1, 0.02, 0.4))),
        )
        for _ in range(600)
    ]
    table = pd.DataFrame(counts + EDGE_TABLES, columns=COUNT_COLUMNS).assign(
        set=lambda t: t.index // 3
    )
    exchanged = table.set_axis([*COUNT_COLUMNS[::-1], "set"], axis=1)
    one, other = (fit(counts, "--engine", "exact") for counts in (table, exchanged))
    scores = one.columns.drop([*COUNT_COLUMNS, "R", "A", "M", "R_low", "R_high"])
    pd.testing.assert_frame_equal(one[scores], other[scores], rtol=1e-5, atol=1e-6)
    assert one.M[:600].to_numpy() == pytest.approx(other.M[:600], rel=1e-5)
    assert np.abs(np.log(one.R)).to_numpy() == pytest.approx(np.abs(np.log(other.R)), abs=1e-4)


@pytest.mark.parametrize("engine", ["exact", "mcmc"])
@pytest.mark.parametrize(
    ("model", "risk"), [("loh", "additive"), *(("published", r) for r in RISKS)]
)
def test_edge_tables_give_finite_numbers(fit, engine, model, risk):
    table = pd.DataFrame(EDGE_TABLES, columns=COUNT_COLUMNS).assign(set=lambda t: t.index // 2)
    found = fit(table, "--model", model, "--engine", engine, "--risk", risk)
    assert np.isfinite(found.to_numpy(float)).all()
    assert (found.lrt >= 0).all()


def test_the_loh_likelihood_ratio_has_power_on_the_papers_model(fit):
    counts = np.random.default_rng(1).multinomial(1000, plain.cells(3, 0.3, 0.005), 2000)
    assert (fit(counts, "--engine", "exact").lrt_p < 0.05).mean() >= 0.65


def test_sets_may_be_listed_in_any_order(fit):
    table = read(REFERENCE).query("model == 'loh'")[COUNT_COLUMNS].assign(set=list("abcabcabc"))
    mixed, grouped = fit(table), fit(table.sort_values("set", ascending=False, kind="stable"))
    regrouped = mixed.sort_values("set", ascending=False, kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(regrouped, grouped)
    assert (mixed.groupby("set").posterior_set.nunique() == 1).all()
    exact = fit(table, "--engine", "exact")
    assert mixed.posterior_multi.to_numpy() == pytest.approx(exact.posterior_multi, abs=0.02)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 2 3 4 5 6 7 8 -9", "line 2: n22 is '-9'"),
        ("1.500 2 3 4 5 6 7 8 9", "line 2: n00 is '1.500'"),
        ("1 2 3", "line 2: n10 is ''"),
        ("0 0 0 0 0 0 0 0 0", "line 2: the counts must add up"),
        ("", "no rows"),
    ],
)
def test_bad_counts_get_a_message_and_no_output(tmp_path, capsys, row, cause):
    (tmp_path / "bad.tsv").write_text(f"{' '.join(COUNT_COLUMNS)}\n{row}\n".replace(" ", "\t"))
    assert main(["fit", str(tmp_path / "bad.tsv")]) == 1
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "bad.tsv" in printed.err
    assert cause in printed.err


@pytest.mark.slow
def test_kernels_from_the_cache_give_the_numbers_of_freshly_compiled_ones(tmp_path):
    counts = np.random.default_rng(1).multinomial(800, plain.cells(1.5, 0.3, 0.01).ravel(), 300)
    pd.DataFrame(counts, columns=COUNT_COLUMNS).to_csv(table := tmp_path / "t.csv", index=False)
    env = os.environ | {"PAIRGWAS_CACHE": str(tmp_path), "PYTHONPATH": str(ROOT / "scripts")}
    program = [sys.executable, "-c", "import pairgwas.cli; pairgwas.cli.main()"]
    cold, warm = (call(*program, "fit", table, "--engine", "mcmc", env=env) for _ in range(2))
    assert read(io.StringIO(cold)).posterior_single.nunique() > 250
    assert cold.splitlines() == warm.splitlines()
