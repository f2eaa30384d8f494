"""One small simulated study, run once, and then changed in one way at a time."""

import hashlib
import json
import os
import re
import shutil
import stat
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score
from xopen import xopen

from pairgwas.association.evaluation.outputs import AUC, LISTED_GENES, ROC, UNMATCHED_GENES
from pairgwas.association.outputs import HAPLOTYPE_TESTS
from pairgwas.association.second_hits.outputs import LEVEL_TESTS, PATHWAY_TESTS
from pairgwas.association.sets.outputs import GENES, SAMPLED_SEGMENTS, TREES
from pairgwas.cli import main
from pairgwas.core.tables.declare import Figure
from pairgwas.io.annotation.outputs import GENE_LOCI
from pairgwas.io.store.outputs import CONVERTED, STORE
from pairgwas.published.forest.outputs import NODES
from pairgwas.published.paired.outputs import FITS
from pairgwas.qc.outputs import COHORT
from pairgwas.report.outputs import INPUTS, REPORT, RUN_RECORD
from support.browser import assert_nothing_is_cut_off, column, detail, opened, traces
from support.pages import assert_page_matches_tables, in_the_clear
from support.studies import (
    ROOT,
    assert_finds_the_planted_gene,
    assert_same_tables,
    call,
    copy_workflow,
    planned_rules,
    planned_stages,
    read,
    run,
    simulate,
    stages_of,
    with_everything,
    written_by,
)


def genotype_readers(stages):
    """A job can open only what its stage declares. The report only counts the store's samples."""
    return [
        stage.name
        for stage in stages
        if ("genotypes" in stage.files or {STORE, CONVERTED} & {*stage.reads})
        and REPORT not in stage.writes
    ]


def beside_the_report(stages):
    """What these stages write, other than the figures and the report, which must be among it."""
    written, shown = written_by(stages), {REPORT, RUN_RECORD, INPUTS}
    assert shown <= written
    return {output for output in written - shown if not isinstance(output, Figure)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "study"
    config = with_everything(simulate(folder)) | {"shards": 1}
    config |= {"covariates": "covariates.tsv", "strata": ["purity"]}
    run(folder, config, preexec_fn=lambda: os.umask(0o022))
    return folder, config


@pytest.fixture
def study(finished):
    """The finished study. Files that a test replaces are put back, with their times."""
    folder, config = finished
    saved = {
        path: (path.read_bytes(), path.stat()) for path in folder.glob("*.*") if path.is_file()
    }
    yield folder, config
    for path, (content, status) in saved.items():
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_the_planted_gene_is_found_and_everything_is_accounted_for(study):
    folder, results = study[0], study[0] / "results/simulated"
    [planted] = read(folder / "truth/planted.tsv").itertuples()
    genes, snps = read(results / "genes.tsv"), read(results / "snps.tsv.gz")
    assert_finds_the_planted_gene(folder)
    assert genes.p_value.is_monotonic_increasing
    lead = snps.set_index("snp").loc[planted.snp]
    favors_effect = lead.effect_allele == planted.favored_allele
    assert (lead.loh_R > 1) == (lead.retention_odds > 1) == (lead.n12 > lead.n10) == favors_effect
    assert planted.snp in read(results / "fltm/regions.tsv.gz").snps[0].split(",")
    assert planted.gene in read(results / "sets/domains.tsv").genes[0].split(",")

    listed = [*snps.snp, *read(results / "excluded_snps.tsv.gz").snp]
    assert sorted(listed) == sorted(read(folder / "truth/probes.tsv.gz").snp)
    patients = read(results / "private/patients.tsv")
    assert patients.patient.equals(read(folder / "pairs.tsv").patient)
    assert patients.kept.equals(patients.reason.isna())
    remaining = read(results / "filters.tsv").groupby("unit").remaining.last()
    assert remaining.to_dict() == {"SNPs": len(snps), "patients": patients.kept.sum()}
    assert read(results / "segments.tsv.gz").filter(like="_distance").max(axis=None) < 0.03

    nodes = read(results / "fltm/nodes.tsv.gz")
    assert nodes.node[nodes.layer == 0].tolist() == snps.snp.tolist()
    values = read(results / "private/latent_values.tsv.gz")
    assert values.node.tolist() == nodes.node[nodes.layer > 0].tolist()
    assert values.columns[1:].tolist() == patients.patient[patients.kept].tolist()
    assert set(read(results / "fltm/probabilities.tsv.gz").node) == set(nodes.node)


def test_shards_and_threads_change_no_table(study, tmp_path):
    folder, config = study
    shutil.copytree(
        folder, tmp_path / "again", ignore=shutil.ignore_patterns("results", ".snakemake")
    )
    rules = re.findall(r"rule=(\w+)", "".join(p.read_text() for p in folder.rglob("logs/*.log")))
    threads = [f"{rule}=2" for rule in set(rules)]
    run(tmp_path / "again", config | {"shards": 4}, "--set-threads", *threads)
    assert_same_tables(tmp_path / "again/results/simulated", folder / "results/simulated")


def test_what_describes_a_person_stays_private(study):
    results = study[0] / "results/simulated"
    for path in results.rglob("*"):
        if "private" in path.relative_to(results).parts:
            assert not path.stat().st_mode & stat.S_IRWXO, path
        elif path.is_file() and path.suffix not in (".png", ".pdf", ".tbi"):
            with xopen(path, threads=0) as file:
                text = in_the_clear(file.read())
            assert path.name != "report.html" or '"lead_snp":["sim' in text
            assert not re.search(r"P\d{5}|cohort\.vcf", text), path
    assert not [p for p in study[0].glob("results/**/*.log") if "private" not in p.parts]
    assert not (study[0] / ".snakemake").stat().st_mode & stat.S_IRWXO
    for log in study[0].glob(".snakemake/log/*"):
        assert not re.search(r"\s[01][/|][01]\s+[01][/|][01]", log.read_text())


def test_peaks_are_within_the_stated_resources(study):
    """test_memory.py has how the peaks grow with the study."""
    logs = list(study[0].glob("results/simulated/private/logs/*.log"))
    assert len(logs) > 20
    for log in logs:
        usage = dict(re.findall(r"(\w+)=([\d.]+)", log.read_text().splitlines()[-1]))
        assert int(usage["peak_mb"]) < int(usage["mem_mb"]), log
    assert (
        int(re.search(r"mem_mb=(\d+)", logs[0].with_name("map_sets.genes.log").read_text())[1])
        > 800
    )


def test_each_stage_leaves_its_timings(study):
    for name in stages_of(*study):
        timings = next(study[0].glob(f"results/simulated/private/timings/{name}.*"))
        assert read(timings).max_rss[0] > 50


def test_a_study_asks_memory_for_strata_only_if_it_has_any(study):
    def request(config):
        planned = run(study[0], config, "--dry-run", "--forcerun", "stratify")
        return int(re.search(r"rule stratify:.*?mem_mb=(\d+)", planned, re.S)[1])

    assert request(study[1] | {"strata": []}) == 800 < request(study[1])


def test_a_second_run_does_nothing(study):
    assert planned_rules(*study) == []


def test_a_new_prior_reads_no_genotypes(study):
    folder, config = study
    rerun = planned_stages(folder, config | {"priors": {"b_beta": 9}})
    assert {SAMPLED_SEGMENTS, GENES, TREES} <= beside_the_report(rerun)
    assert genotype_readers(rerun) == []


def test_new_strata_remake_only_the_strata(study):
    folder, config = study
    rerun = planned_stages(folder, config | {"strata": ["subtype", "purity"]})
    of_strata = written_by(stage for stage in rerun if "strata" in stage.settings)
    assert of_strata
    assert beside_the_report(rerun) == of_strata | {PATHWAY_TESTS, LEVEL_TESTS}
    assert genotype_readers(rerun) == []


def test_a_new_benchmark_list_remakes_only_the_benchmark(study):
    folder, config = study
    (folder / "other_list").write_text("SIM1G1\n")
    rerun = planned_stages(folder, config | {"benchmark": {"genes": "other_list"}})
    assert beside_the_report(rerun) == {AUC, ROC, LISTED_GENES, UNMATCHED_GENES}


@pytest.mark.parametrize(
    ("name", "expected", "spared"),
    [
        ("cohort.vcf.gz", {STORE, COHORT, HAPLOTYPE_TESTS, NODES, SAMPLED_SEGMENTS}, {GENE_LOCI}),
        ("pairs.tsv", {COHORT, NODES, GENES}, {CONVERTED, STORE}),
        ("refFlat.txt", {SAMPLED_SEGMENTS, GENES}, {FITS, NODES}),
        ("simulated_gene_counts.tsv", {AUC}, {GENES}),
    ],
)
def test_an_input_replaced_by_an_older_file_reruns_what_depends_on_it(
    study, name, expected, spared
):
    with open(study[0] / name, "ab") as file:
        file.write(b"\n")
    os.utime(study[0] / name, (1e9, 1e9))
    remade = beside_the_report(planned_stages(*study))
    assert expected <= remade
    assert not remade & spared


@pytest.mark.parametrize(
    ("edited", "redraws"),
    [("scripts/pairgwas/report/figures/genome.py", True), ("resources/report/page.css", False)],
)
def test_an_edit_to_a_plot_or_a_template_remakes_no_table(study, tmp_path, edited, redraws):
    workflow = copy_workflow(tmp_path / "workflow")
    with open(workflow / edited, "a") as file:
        file.write("\npass\n")
    rerun = planned_stages(*study, workflow=workflow)
    assert beside_the_report(rerun) == set()
    assert any(isinstance(output, Figure) for output in written_by(rerun)) == redraws


def test_a_comment_in_every_file_reruns_nothing(study, tmp_path):
    workflow = copy_workflow(tmp_path / "workflow")
    for path in [*workflow.glob("scripts/**/*.py"), *workflow.glob("rules/*.smk")]:
        path.write_text("# A new comment.\n" + path.read_text().replace('"""', '"""New: ', 1))
    assert planned_rules(*study, workflow=workflow) == []


def test_an_edit_to_a_kernel_reruns_the_rules_that_import_it(study, tmp_path):
    workflow = copy_workflow(tmp_path / "workflow")
    with open(workflow / "scripts/pairgwas/published/paired/sampler/proposals.py", "a") as file:
        file.write("pass\n")
    rerun = planned_stages(*study, workflow=workflow)
    assert SAMPLED_SEGMENTS in written_by(rerun)
    assert FITS not in written_by(rerun)
    assert genotype_readers(rerun) == []


ONLY_IF_SHOWN = """
from pairgwas.core.tables.declare import Output
from pairgwas.pipeline.declare import Stage, Step
from pairgwas.qc.outputs import SNPS

SHOWN, UNSHOWN = Output(public="shown.txt"), Output(public="unshown.txt")

def stages(design):
    yield Stage("show", Step.GENES, reads=[SNPS], may_write=[SHOWN, UNSHOWN])

def show(study):
    yield SHOWN, b"something"
"""


@pytest.mark.slow
def test_the_manuals_new_statistic_is_made_read_and_cleaned(study, tmp_path):
    """A second new stage, with the same rule and script, writes only one of two optional files."""
    workflow, config = copy_workflow(tmp_path / "workflow"), study[1]
    section = (ROOT / "docs/architecture.md").read_text().split("## Adding a statistic")[1]
    blocks = re.findall(r"```python\n(.*?)```", section.split("\n## ")[0], re.DOTALL)
    stage, rule, script, *_ = blocks

    def for_show(code):
        return re.sub("measure_losses|lost_share", "show", code)

    for path, code in {
        "scripts/pairgwas/pipeline/stages/lost_share.py": stage,
        "scripts/pairgwas/pipeline/stages/show.py": ONLY_IF_SHOWN,
        "scripts/measure_losses.py": script,
        "scripts/show.py": for_show(script),
        "rules/association.smk": f"\n\n{rule}\n\n{for_show(rule)}",
    }.items():
        with open(workflow / path, "a") as file:
            file.write(code)
    folder = shutil.copytree(study[0], tmp_path / "s")
    results = folder / "results/simulated"
    (results / "unshown.txt").write_text("from an earlier run")
    made_before = (results / "genes.tsv").stat().st_mtime_ns

    run(folder, config, workflow=workflow)
    assert (results / "genes.tsv").stat().st_mtime_ns == made_before
    for name in ("lost_share.tsv", "shown.txt"):
        assert (results / name).stat().st_mtime < (results / "report.html").stat().st_mtime
    assert not (results / "unshown.txt").exists()
    assert planned_rules(folder, config, workflow=workflow) == []
    reading = "import pairgwas as p; p.open_results('.').table('lost_share.tsv').to_pickle('../t')"
    call(sys.executable, "-c", reading, cwd=results, env={"PYTHONPATH": str(workflow / "scripts")})
    found, snps = pd.read_pickle(results.parent / "t"), read(results / "snps.tsv.gz")
    assert found.snp.tolist() == snps.snp.tolist()
    expected = snps.eval("(n10 + n12) / (n10 + n11 + n12)")
    assert np.allclose(found.lost_share, expected, atol=1e-5, equal_nan=True)

    run(folder, config | {"qc": {"maf": 0.2}}, "begin_run", workflow=workflow)
    assert not (results / "lost_share.tsv").exists()
    assert not (results / "shown.txt").exists()


def test_snakemakes_own_report_has_the_captions(study, tmp_path):
    run(*study, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "from the test that ranks the genes" in page.replace("\\n", " ")
    assert "manhattan.png" in page


def test_the_report_records_the_annotation(study):
    digest = hashlib.sha256((study[0] / "refFlat.txt").read_bytes()).hexdigest()
    assert digest in (study[0] / "results/simulated/report.html").read_text()


def test_each_auc_follows_from_the_tables(study):
    results = study[0] / "results/simulated"
    by_symbol, listed = (
        read(results / "genes.tsv").groupby("gene"),
        read(results / "benchmark/listed_genes.tsv"),
    )
    for row in read(results / "benchmark/auc.tsv").itertuples():
        scores = (
            -by_symbol[row.score].min()
            if row.score.endswith(("p_value", "_p"))
            else by_symbol[row.score].max()
        )
        assert row.auc == pytest.approx(
            roc_auc_score(scores.index.isin(listed.gene), scores), abs=1e-6
        )


def test_the_report_of_a_whole_run(study):
    folder, results = study[0], study[0] / "results/simulated"
    record, areas = (
        json.loads((results / "run.json").read_text()),
        read(results / "benchmark/auc.tsv"),
    )
    with opened(results / "report.html") as page:
        assert_page_matches_tables(page, results)
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert f"{record['ref_lean']:.2f} times as often" in page.inner_text("#faults")
        assert page.inner_text("#check-chains .status") == "good"
        ours, conclusion = areas.iloc[0], page.inner_text("#auc-conclusion")
        assert (
            f"{ours.auc_length_matched_low:.3g} to {ours.auc_length_matched_high:.3g}" in conclusion
        )
        assert conclusion.startswith("There is no clear sign")
    assert_nothing_is_cut_off(results / "report.html")
    for name, file in {"genotypes": "cohort.vcf.gz", "pairs": "pairs.tsv"}.items():
        digest = hashlib.sha256((folder / file).read_bytes()).hexdigest()
        assert record["inputs"][name] == {"n_files": 1, "sha256": [digest]}
        assert read(results / "private/inputs.tsv").set_index("path").sha256[file] == digest
    if (ROOT / ".git").exists():
        assert record["commit"][:40] == call("git", "-C", ROOT, "rev-parse", "HEAD").strip()


def test_pairs_with_a_phenotype(tmp_path):
    """Ten people lose their tumor, and join the normals as controls."""
    folder, config = tmp_path / "s", simulate(tmp_path / "s") | {"shards": 1, "engine": "exact"}
    pairs = read(folder / "pairs.tsv")
    pairs[10:].to_csv(folder / "pairs.tsv", index=False)
    status = {
        "sample": [*pairs.normal[:10], *pairs.patient[10:200]],
        "status": np.arange(200) // 100,
    }
    pd.DataFrame(status).to_csv(folder / "status.csv", index=False)
    run(folder, config | {"phenotype": "status.csv", "ancestry": {"keep": "all"}})
    results = folder / "results/simulated"
    assert read(results / "private/patients.tsv").kept.sum() == 240
    assert read(results / "snps.tsv.gz").filter(regex=r"^n\d\d$").sum(axis=1).max() == 230
    assert read(results / "fltm/nodes.tsv.gz").p_value.mean() == pytest.approx(0.5, abs=0.06)
    with opened(results / "report.html") as page:
        assert "Against the phenotype" in page.inner_text("#verdict")
        assert_page_matches_tables(page, results)


def test_a_simulated_case_control_study_and_its_report(tmp_path):
    simulate(
        tmp_path / "s", "--chromosomes", 1, "--snps", 600, "--no-calls", 0, "--other-ancestry", 0
    )
    with xopen(tmp_path / "s/cohort.vcf.gz") as file:
        normals = ["\t".join(line.rstrip().split("\t")[: 9 + 240]) + "\n" for line in file]
    (tmp_path / "panel.vcf").write_text("".join(normals))
    folder, panel = tmp_path / "cc", ["--reference", str(tmp_path / "panel.vcf")]
    assert main(["simulate-case-control", str(folder), *panel, "--relative-risk", "2"]) == 0
    run(folder, yaml.safe_load((folder / "config.yaml").read_text()) | {"shards": 2})
    causal = read(folder / "truth/causal.tsv").snp[0]
    assert causal in read(folder / "results/simulated/fltm/hits.tsv").node.tolist()
    report, hits = (
        folder / "results/simulated/report.html",
        read(folder / "results/simulated/fltm/hits.tsv"),
    )
    with opened(report) as page:
        assert page.inner_text("#answer").endswith("significant")
        assert column(page, "node", "#table-hits") == hits.node[:50].tolist()
        assert page.inner_text("#check-calibration .status") == "not run"  # 600 SNPs are too few
        best = hits.drop_duplicates("tree").iloc[-1 if hits.tree.nunique() <= 8 else 7]
        page.locator(".findings a").last.click()
        assert float(detail(page, best.node)["p_value"]) == pytest.approx(best.p_value, rel=0.05)
        [height] = traces(page, "locus")["best node"]["y"]
        assert height == pytest.approx(-np.log10(best.p_value), abs=0.01)
    assert_nothing_is_cut_off(report)
