"""Faults reach the terminal as messages, and leave no result behind."""

import os
import shutil
import subprocess
import sys

import pytest

from support.browser import column, detail, opened, saved_table
from support.genotypes import vcf_text, write
from support.studies import ROOT, command, read, run, simulate

GENES = "results/simulated/genes.tsv"


@pytest.fixture
def config(tmp_path):
    return simulate(tmp_path / "s") | {"shards": 1, "engine": "exact", "phase": "none"}


def refused(tmp_path, config, *arguments, **options):
    output = run(tmp_path / "s", config, *arguments, fails=True, **options)
    results = [path for path in tmp_path.glob("s/results/*/*") if path.is_file()]
    assert not {path.name for path in results} & {"genes.tsv", "snps.tsv.gz", "report.html"}
    assert not list(tmp_path.rglob("*.partial"))
    return output


def test_no_config_says_what_to_do(tmp_path):
    words = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "pairgwas init" in done.stderr + done.stdout


def test_faults_of_the_config_stop_the_run_before_any_job(tmp_path, config):
    for program in ("bash", "which"):
        (tmp_path / program).symlink_to(shutil.which(program))
    no_programs = {"env": os.environ | {"PATH": str(tmp_path)}}
    for change, cause, options in [
        ({"qc": {"maff": 1}}, "unknown key qc.maff", {}),
        (
            {"pairs": "a.tsv", "refflat": "b.txt"},
            "a.tsv does not exist\nconfig: refflat: b.txt",
            {},
        ),
        ({"phase": "beagle"}, "beagle is not installed", no_programs),
    ]:
        assert cause in refused(tmp_path, config | change, **options)
    assert not (tmp_path / "s/results").exists()


def test_missing_files_stop_every_target_but_download_in_any_folder(tmp_path, config):
    (tmp_path / "s").rename(tmp_path / "download")
    for target in ("all", "check", GENES):
        words = command(tmp_path / "download", config | {"pairs": "a.tsv"}, target)
        words[words.index("-d") + 1] = "download"
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 1
        assert "pairs: a.tsv does not exist" in done.stderr + done.stdout
        assert "Traceback" not in done.stderr + done.stdout


def test_files_that_cannot_serve_are_refused_before_any_is_converted(tmp_path, config):
    write(tmp_path / "s/plain.vcf", vcf_text("NT", ["1 5 . A C . GT 0/1 0/1"]))
    output = refused(tmp_path, config | {"phase": "input", "genotypes": {"vcf": "plain.vcf"}})
    assert "too little is phased" in output
    assert not list(tmp_path.glob("s/results/*/private/logs/convert*"))


def test_a_truncated_vcf_is_named_last_on_the_terminal(tmp_path, config):
    path = tmp_path / "s/cohort.vcf.gz"
    path.write_bytes(path.read_bytes()[:-5000])
    output = refused(tmp_path, config, "--quiet")
    assert "cohort.vcf.gz, after line" in output.rpartition("error: ")[2]
    assert not (tmp_path / "s/results/simulated/private/store").exists()


def test_nothing_left_gives_the_count_at_each_filter(tmp_path, config):
    output = refused(tmp_path, config | {"pair_checks": {"missing": 0}}, GENES)
    assert "pairs.tsv: 0 of 240 patients are left" in output
    assert "Dropped: too many missing calls: 240" in output
    output = refused(tmp_path, config | {"qc": {"maf": 0.5, "hwe_p": 1, "missing_pairs": 0}}, GENES)
    assert "No SNP passed" in output
    assert "SNPs in the input: 2,400" in output
    write(tmp_path / "s/refFlat.txt", "A\tid\tchr9\t+\t1\t9\t1\t9\t1\t1,\t9,\n")
    output = refused(tmp_path, config, GENES)
    assert "No SNP falls in a gene" in output
    assert "low MAF: " in output


def test_users_text_stays_text_and_a_tiny_study_gets_a_report(tmp_path):
    folder, name = tmp_path / "s", "=<img src=x onerror=alert(1)> $a$ 'é'"
    config = simulate(
        folder,
        "--pairs",
        10,
        "--unlabelled",
        0,
        "--other-ancestry",
        0,
        "--snps",
        150,
        "--loh",
        0,
        "--planted",
        0,
    )
    hostile = ["=HYPERLINK(1)", "</script><script>alert(1)</script>", "$\\frac{"]
    lines = [f"{g}\tid\tchr{c}\t+\t1\t900000\t1\t9\t1\t1,\t9,\n" for c, g in enumerate(hostile, 1)]
    write(folder / "refFlat.txt", "".join(lines))
    run(folder, config | {"name": name, "shards": 1})
    assert set(read(folder / "results" / name / "genes.tsv").gene) == {
        "'" + hostile[0],
        *hostile[1:],
    }
    with opened(folder / "results" / name / "report.html") as page:
        assert name in page.title()
        assert set(column(page, "gene")) == set(hostile)
        assert page.inner_text("#answer") == "No gene could be tested: this study has no power"
        assert "a gene that is not found is not ruled out" in page.inner_text("main")
        assert "fewer than 1,000 SNPs" in page.inner_text("main")
        for gene in hostile:
            page.locator("#gene-table").get_by_role("link", name=gene, exact=True).click()
            detail(page, gene)
            assert gene[:20] in page.locator("#locus text").all_text_contents()
        saved = saved_table(page, page.locator(".gene-box .save").first)
        assert set(saved.gene) == {"'" + hostile[0], *hostile[1:]}
