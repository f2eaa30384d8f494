"""The report of a study with signals, one with none, one without power, and a large one."""

import re

import numpy as np
import pandas as pd
import pytest

from pairgwas.annotation.outputs import GENE_LOCI, OTHER_GENES
from pairgwas.cohort.outputs import SNPS
from pairgwas.store.sites import position_of
from support.browser import (
    assert_nothing_is_cut_off,
    column,
    detail,
    opened,
    saved,
    saved_table,
    traces,
)
from support.pages import assert_locus_shows, assert_page_matches_tables, numbers
from support.stages import analyzed, put, reported, selected_cohort
from support.studies import read

SIZES = {"snps": 4500, "chromosomes": 3, "spacing": 10_000}
NO_FOREST = {"forest": {"enabled": False}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Two signals; a gene whose only SNP is filtered, one with none, and one on Y."""
    folder = tmp_path_factory.mktemp("hits")
    _, study = selected_cohort(folder, pairs=300, planted=2, odds=9, **SIZES)
    lost = position_of(study.store.sites(1).index.difference(study.load(SNPS).index))[0]
    more = {"gene": ["FILTERED", "EMPTY"], "chrom": 1, "start": [lost, 5], "end": [lost, 9]}
    loci = pd.concat([study.load(GENE_LOCI), pd.DataFrame(more).assign(length=1)])
    put(study, GENE_LOCI, loci.sort_values(["chrom", "start"]))
    put(study, OTHER_GENES, pd.DataFrame({"gene": ["SRY"], "contig": "chrY"}))
    return reported(analyzed(study))


def statuses(page):
    return dict(
        zip(
            *(page.locator(f"#checks {own}").all_text_contents() for own in ("strong", ".status")),
            strict=True,
        )
    )


def test_the_first_screen_has_the_answer_and_the_page_the_tables_numbers(results):
    with opened(results / "report.html") as page:
        assert page.inner_text("#answer") == "2 signals found"
        assert page.locator("#verdict").bounding_box()["height"] < 700
        assert statuses(page) == {
            "Pairs": "good",
            "Calibration": "good",
            "Bias": "good",
            "Chains": "not run",
        }
        typical = read(results / "genes.tsv").detectable_odds.median()
        assert numbers(page.inner_text("#power"))[1] == pytest.approx(typical, rel=0.05)
        assert_page_matches_tables(page, results)
        assert not re.search(r"P\d{5}", page.inner_text("main"))
    assert_nothing_is_cut_off(results / "report.html")


def test_the_manhattan_plot_leads_to_a_locus_with_its_genes_and_trees(results):
    signal, nodes = read(results / "signals.tsv").iloc[1], read(results / "fltm/nodes.tsv.gz")
    genes, snps = read(results / "genes.tsv"), read(results / "snps.tsv.gz")
    with opened(results / "report.html") as page:
        page.locator("#manhattan .annotation", has_text=signal.genes.split(",")[0]).click(
            force=True
        )
        detail(page, f"Signal 2: {signal.lead_snp}")
        width = np.ptp(page.evaluate("byId('locus').layout.xaxis.range"))
        page.get_by_role("button", name="Zoom out").click(click_count=2)
        page.wait_for_function(
            "w => byId('locus').layout.xaxis.range.reduce((a, b) => b - a) > w", arg=3.9 * width
        )
        drawn = assert_locus_shows(page, snps, signal.chrom, "retention_p")

        first, last = 1e6 * np.array(page.evaluate("byId('locus').layout.xaxis.range"))
        near = genes[(genes.chrom == signal.chrom) & (genes.start < last) & (genes.end > first)]
        assert len(near) > 1
        assert set(near.gene) <= set(page.locator("#locus text").all_text_contents())
        nodes = nodes.set_index("node")
        children = nodes[(nodes.tree == nodes.tree[signal.lead_snp]) & nodes.parent.notna()]
        links = np.column_stack([children.pos, nodes.pos[children.parent]]) / 1e6
        assert len(links) > 1
        assert np.reshape(drawn["its tree"]["x"], (-1, 3))[:, :2].tolist() == links.tolist()

        # A point of the Manhattan plot, far from any signal.
        chrom = ({1, 2, 3} - set(read(results / "signals.tsv").chrom)).pop()
        best = snps[snps.chrom == chrom].nsmallest(1, "retention_p").iloc[0]
        page.locator("#manhattan").scroll_into_view_if_needed()
        place = """name => {
            const texts = byId("manhattan").data.flatMap(trace => trace.text ?? []);
            const i = texts.findIndex(text => text.startsWith(name));
            const box = document.querySelectorAll("#manhattan .point")[i].getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }"""
        page.mouse.click(*page.evaluate(place, f"{best.snp}<br>"))
        page.wait_for_function(f"() => byId('detail').dataset.drawn.startsWith('Around {chrom}:')")
        [x] = traces(page, "locus")["chosen SNP"]["x"]
        assert x == pytest.approx(best.pos / 1e6, abs=0.1)


def test_the_gene_table_sorts_searches_and_explains(results):
    genes = read(results / "genes.tsv")
    with opened(results / "report.html") as page:
        for name, keys in {"detectable_odds": "detectable_odds", "pos": ["chrom", "start"]}.items():
            for ascending in (True, False):
                page.click(f"#gene-table th[data-column={name}] button")
                expected = genes.sort_values(keys, ascending=ascending, kind="stable")
                assert column(page, "gene") == expected.gene[:20].tolist()
        exact = next(own for own in genes.gene if genes.gene.str.contains(own).sum() > 3)
        page.fill("#search", exact.lower())
        assert column(page, "gene")[0] == exact
        assert set(column(page, "gene")) <= set(genes.gene[genes.gene.str.contains(exact)])

        page.fill("#search", f"{exact}, {genes.gene[0]}\tfiltered;EMPTY SRY 1-Mar")
        assert set(column(page, "gene")) == {exact, genes.gene[0]}
        reasons = page.locator("#absent li").all_text_contents()
        causes = ["1 SNP failed the filters", "no usable SNP", "on chrY", "no such symbol"]
        assert all(cause in text for cause, text in zip(causes, reasons, strict=True))


def test_tables_figures_and_methods_can_be_taken_away(results):
    genes, signals = read(results / "genes.tsv"), read(results / "signals.tsv")
    with opened(results / "report.html") as page:
        mine = saved_table(page, page.locator(".gene-box .save").first)
        pd.testing.assert_frame_equal(
            mine.drop(columns="lead_pos"), genes.drop(columns="retention_p"), check_dtype=False
        )
        mine = saved_table(page, page.locator("#table-signals + p a"))
        pd.testing.assert_frame_equal(mine, signals[mine.columns])
        svg = saved(page, page.locator("#manhattan-buttons button").first).read_text()
        assert signals.genes[0].split(",")[0] in svg
        for button in (page.locator("#locus-buttons button").last, page.locator("[data-saves=qq]")):
            assert saved(page, button).read_bytes().startswith(b"\x89PNG")

        page.click("#copy-methods")
        methods = page.evaluate("getSelection().toString()")
        n_snps, n_significant = len(read(results / "snps.tsv.gz")), (genes.q_value < 0.05).sum()
        for fact in (
            "300 pairs remained",
            f"{n_snps:,} biallelic",
            "Durbin R (2014)",
            np.__version__,
        ):
            assert fact in methods
        assert f"2 signals and {n_significant} significant genes" in methods
        assert "Beagle" not in methods


def test_a_study_with_no_signal_says_what_it_would_have_found(tmp_path):
    _, study = selected_cohort(tmp_path, pairs=800, loh=0.4, **SIZES)
    results = reported(analyzed(study), **NO_FOREST)
    typical = read(results / "genes.tsv").detectable_odds.median()
    with opened(results / "report.html") as page:
        assert page.inner_text("#answer").startswith(f"No signal found; odds of {typical:.1f} to 1")
        assert_page_matches_tables(page, results)
    assert_nothing_is_cut_off(results / "report.html")


def test_a_study_of_20000_genes_without_power_says_so(tmp_path):
    """Each gene has two SNPs, and three of them an allele that tumors do favor."""
    sizes = {"snps": 48_000, "chromosomes": 22, "spacing": 50_000}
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
        assert_page_matches_tables(page, results)
    assert_nothing_is_cut_off(results / "report.html")
