"""The report of a study with gaps in its calls, with no signal, and large but without power."""

import pandas as pd
import pytest

from pairgwas.association.sets.outputs import GENES
from pairgwas.association.signals.effects import patients_needed
from pairgwas.io.annotation.outputs import GENE_LOCI
from pairgwas.io.store.packing import MISSING
from pairgwas.qc.outputs import SNPS
from pairgwas.report.figures.best_loci import best_loci
from support.browser import (
    assert_fits,
    column,
    opened,
)
from support.gaps import edited
from support.pages import assert_page_matches_tables
from support.stages import analyzed, put, reported, selected_cohort
from support.studies import read
from trials import pipeline

SIZES = {"snps": 4500, "chromosomes": 3, "spacing": 10_000}
NO_FOREST = {"forest": {"enabled": False}}


def test_snps_that_only_the_haplotype_test_can_use_are_drawn_and_explained(tmp_path):
    """No tumor has a call at every sixth SNP, and a tenth of the patients lack chromosome 2."""

    def edit(call_fields):
        call_fields.calls[::6, 1] = MISSING
        call_fields.blank(call_fields.chrom == 2, slice(10))

    _, study = edited(tmp_path, edit, snps=1200, chromosomes=3, planted=1, odds=30, loh=0.6)
    pipeline.select(study, "all")
    results = reported(analyzed(study))
    n_snps = read(results / "snps.tsv.gz").no_models.count()
    loci = list(best_loci(study))
    assert loci
    for _, snps, nodes, _ in loci:
        assert nodes.query("layer == 0").node.tolist() == snps.snp.tolist()
    with opened(results / "report.html") as page:
        assert "Chromosome 2 (10 patients) has no reads" in page.inner_text("#verdict")
        assert "For 10 patients" in page.inner_text("#methods-text")
        assert f"too many are missing at {n_snps} SNPs" in page.inner_text("main")
        assert_page_matches_tables(page, results)


def test_a_study_with_no_signal_says_what_it_would_have_found(tmp_path):
    _, study = selected_cohort(tmp_path, pairs=800, loh=0.4, **SIZES)
    results = reported(analyzed(study), **NO_FOREST)
    typical = read(results / "genes.tsv").detectable_odds.median()
    with opened(results / "report.html") as page:
        assert page.inner_text("#answer").startswith(f"No signal found; odds of {typical:.1f} to 1")
        assert_page_matches_tables(page, results)
        assert_fits(page)


@pytest.mark.slow
def test_a_study_of_20000_genes_without_power_says_so(tmp_path):
    """Each gene has two SNPs, and three of them an allele that tumors do favor."""
    sizes = {"snps": 48_000, "chromosomes": 22, "spacing": 50_000, "x_snps": 500}
    _, study = selected_cohort(tmp_path, pairs=60, planted=3, odds=3, **sizes)
    snps = study.load(SNPS)[::2]
    loci = {"chrom": snps.chrom, "start": snps.pos, "end": snps.pos + 60_000, "length": 60_001}
    put(
        study,
        GENE_LOCI,
        pd.DataFrame(loci)
        .reset_index(drop=True)
        .rename(lambda i: f"LONGERNAME{i}")
        .reset_index(names="gene"),
    )
    results = reported(analyzed(study), **NO_FOREST)
    assert len(read(results / "genes.tsv")) > 20_000
    assert (results / "report.html").stat().st_size < 6e6
    with opened(results / "report.html") as page:
        assert page.inner_text("#answer") == "No signal found, but this study has little power"
        assert "a gene that is not found is not ruled out" in page.inner_text("#power")
        needed = patients_needed(study.load(GENES), 60)
        assert f"would take about {needed:,.0f} pairs" in page.inner_text("#power")
        assert_page_matches_tables(page, results)
        assert_sorts_x_last_and_na_after_all(page, results)
        assert_fits(page)


def assert_sorts_x_last_and_na_after_all(page, results):
    genes = pd.read_csv(results / "genes.tsv", sep="\t", dtype={"chrom": str})
    genes["order"] = genes.chrom.replace("X", "23").astype(int)
    assert genes.odds.isna().any()
    for name, keys in {"pos": ["order", "start"], "odds": "odds"}.items():
        for ascending in (True, False):
            page.click(f"#gene-table th[data-column={name}] button")
            expected = genes.sort_values(keys, ascending=ascending, kind="stable")
            assert column(page, "gene") == expected.gene[:20].tolist()
            if name == "pos":
                assert column(page, "pos")[0].startswith("1:" if ascending else "X:")
