"""Whole runs on the public cohorts, whose truth is known."""

import gzip
import shutil

import pytest

from support.browser import opened
from support.studies import read, run

needs_beagle = pytest.mark.skipif(not shutil.which("beagle"), reason="needs beagle on the PATH")


def five_lines(data, name, genotypes):
    return {
        "name": name,
        "build": "hg19",
        "genotypes": genotypes,
        "pairs": str(data / "cohorts" / name / "pairs.tsv"),
        "refflat": str(data / "annotation/refFlat.hg19.2019-07.txt.gz"),
    }


def planted_config(data):
    return five_lines(data, "planted", {"vcf": str(data / "cohorts/planted/cohort.vcf.gz")})


@pytest.fixture(scope="module")
def planted(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    sets = {
        "pathways": str(data / "annotation/wikipathways_20201010.symbols.gmt.gz"),
        "domains": str(data / "annotation/tads_HMEC.hg19.bed.gz"),
    }
    benchmark = {"genes": str(data / "cancer/gdc_BRCA_gene_counts.tsv.gz")}
    impact = {"mutations": str(data / "cancer/gdc_BRCA_masked.hg38.maf.gz")}
    run(folder, planted_config(data) | {"sets": sets, "benchmark": benchmark, "impact": impact})
    return folder / "results/planted"


def test_the_planted_genes_and_their_domain_rank_first(planted):
    genes = read(planted / "genes.tsv")
    assert genes.gene[:2].tolist() == ["KREMEN1", "PHF21B"]
    assert (genes.q_value[:2] < 0.05).all()
    signals = read(planted / "signals.tsv")
    assert signals.lead_snp.tolist() == ["rs134688", "rs4823421"]
    assert genes.signal[:2].tolist() == [1, 2]
    assert "KREMEN1" in read(planted / "sets/domains.tsv").genes[0].split(",")
    unmatched = read(planted / "sets/unmatched_pathway_genes.tsv").gene.tolist()
    assert ("SRY" in unmatched, "AR" in unmatched) == (True, False)  # on Y and on X
    assert read(planted / "private/patients.tsv").kept.all()


def test_the_mixed_cohorts_faults_and_ancestries(data, tmp_path):
    folder = data / "cohorts/mixed"
    config = five_lines(data, "mixed", {"plink": str(folder / "cohort")})
    config["ancestry"] = {"labels": str(folder / "labels.tsv"), "keep": "white"}
    run(tmp_path, config, "results/mixed/genes.tsv")
    patients = read(tmp_path / "results/mixed/private/patients.tsv").set_index("patient")
    faults = {
        "HG00110": "not the same person",
        "NA11831": "not the same person",
        "HG00128": "reversed pair",
        "HG00421": "genotypes contradict the ancestry label",
    }
    copies = ["HG00171", "HG00173"]
    assert patients.reason[list(faults)].to_dict() == faults
    assert sorted(patients.reason[copies].fillna("")) == ["", "duplicate"]
    continents = read(folder / "true_populations.tsv").set_index("sample").super_pop
    kept = patients.kept.drop([*faults, *copies]).groupby(continents).agg(["sum", "size", "mean"])
    print(kept)
    assert kept["mean"]["EUR"] >= 0.97
    assert kept["sum"]["AFR"] == kept["sum"]["EAS"] == 0
    assert read(tmp_path / "results/mixed/genes.tsv").q_value.min() >= 0.05


@pytest.mark.slow
def test_a_stratified_case_control_study(data, tmp_path):
    people = read(data / "genotypes/for_exercise.samples.tsv").rename(columns={"cc": "status"})
    people.to_csv(tmp_path / "status.csv", index=False)
    genotypes = {"plink": str(data / "genotypes/for_exercise")}
    run(tmp_path, {"name": "cc", "genotypes": genotypes, "phenotype": "status.csv", "shards": 2})
    results = tmp_path / "results/cc"
    assert read(results / "private/patients.tsv").kept.sum() == 1000
    hits = read(results / "fltm/nodes.tsv.gz").query("significant").set_index("node")
    best = hits.loc["rs870041"]
    assert (f"{best.p_value:.1e}", best.df) == ("3.6e-08", 4)
    assert (hits.pos - best.pos).abs().max() <= 500_000
    assert read(results / "fltm/hits.tsv").snps[0] == "rs870041"
    with opened(results / "report.html") as page:
        assert page.inner_text("#answer").endswith("significant")
        assert "rs870041" in page.inner_text("main")


@needs_beagle
def test_the_real_phaser_on_a_small_region(data, tmp_path):
    with gzip.open(data / "cohorts/planted/cohort.vcf.gz", "rt") as file:
        near = [
            line
            for line in file
            if line[0] == "#"
            or (line[:2] == "22" and abs(int(line.split("\t", 2)[1]) - 29.5e6) < 7e5)
        ]
    (tmp_path / "near.vcf").write_text("".join(near))
    phasing = {"phase": "beagle", "genetic_map": str(data / "genotypes/chr22.b37.gmap.gz")}
    config = planted_config(data) | phasing | {"genotypes": {"vcf": "near.vcf"}, "shards": 1}
    run(tmp_path, config | {"ancestry": {"keep": "all"}}, "results/planted/genes.tsv")
    best = read(tmp_path / "results/planted/genes.tsv").iloc[0]
    assert (best.gene, best.lead_snp) == ("KREMEN1", "rs134688")
    assert best.retention_p < min(1e-8, best.loh_p)


@pytest.mark.slow
@needs_beagle
def test_both_planted_genes_are_found_with_real_phasing(data, tmp_path):
    maps = [str(data / f"genotypes/chr{chrom}.b37.gmap.gz") for chrom in (21, 22)]
    config = planted_config(data) | {"phase": "beagle", "genetic_map": maps}
    run(tmp_path, config, "results/planted/genes.tsv")
    top = read(tmp_path / "results/planted/genes.tsv").head(3).set_index("gene")
    print(top[["p_value", "q_value", "loh_p", "retention_p"]])
    assert (top.retention_p[["KREMEN1", "PHF21B"]] < 1e-3).all()
