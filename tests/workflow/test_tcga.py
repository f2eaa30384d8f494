"""One simulated cohort as VCF, as PLINK and as a TCGA download, all studied in one folder."""

import gzip
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from support.studies import ROOT, call, planned_rules, read, run, simulate


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tcga") / "study"
    formats = ["--format", "tcga", "--format", "vcf", "--format", "plink"]
    simulate(folder, *formats, "--build", "hg38")
    return folder


def config_for(folder, form):
    config = yaml.safe_load((folder / "config.yaml").read_text()) | {"name": form, "shards": 1}
    if form == "tcga":
        return config | {"genotypes": config["genotypes"] | {"batches": 3}}
    genotypes = {"vcf": "cohort.vcf.gz"} if form == "vcf" else {"plink": "cohort"}
    tables = {"pairs": "pairs.tsv", "ancestry": {"labels": "labels.tsv"}}
    return config | {"genotypes": genotypes, **tables}


def test_three_forms_give_the_same_tables_and_one_new_file_reruns_one_batch(folder):
    texts = []
    for form in ("vcf", "plink", "tcga"):
        output = run(folder, config_for(folder, form), f"results/{form}/snps.tsv.gz")
        # Only a VCF names REF.
        snps = read(folder / "results" / form / "snps.tsv.gz").drop(columns="ref_allele")
        texts.append([(folder / "results" / form / "genes.tsv").read_text(), snps.to_csv()])
    assert texts[0] == texts[1] == texts[2]
    assert len(re.findall(r"converted (\d+) of this batch's \1 ", output)) == 3

    file = next(folder.glob("tcga/birdseed/*/*.txt"))
    file.write_text(file.read_text().replace("\t0\t", "\t1\t", 1))
    os.utime(file, (1e9, 1e9))
    rerun = planned_rules(folder, config_for(folder, "tcga"), "results/tcga/genes.tsv")
    assert rerun.count("convert_genotypes") == 1
    assert {"assemble_store", "filter_snps", "rank_genes"} <= set(rerun)


def test_check_lists_pairs_missing_files_and_the_wrong_build(folder, tmp_path):
    shutil.copytree(folder / "tcga", tmp_path / "tcga")
    shutil.copy(folder / "refFlat.txt", tmp_path)
    config = config_for(folder, "tcga")
    assert "pairs: 240 kept, 0 dropped" in run(tmp_path, config, "check")
    lost = next(tmp_path.glob("tcga/birdseed/*/*.txt"))
    lost.unlink()
    output = run(tmp_path, config | {"build": "hg19"}, "check", fails=True)
    assert "pairs: 239 kept, 1 dropped" in output
    assert f"missing from the genotypes: {lost.name.partition('.')[0]}" in output
    assert re.search("annot.csv: this file is on hg38 .*build: hg19", output)
    assert not (tmp_path / "results/tcga/private/work").exists()


@pytest.mark.slow
def test_the_papers_config_runs_offline_after_the_download_target(tmp_path, server):
    source, folder = tmp_path / "source", tmp_path / "study"
    simulate(source, "--format", "tcga", "--no-calls", 0.01)
    refflat = "/hg19/database/refFlat.txt.gz"
    server.projects["TCGA-BRCA"] = {"a-1": (source / "simulated_mutations.maf.gz").read_bytes()}
    config = yaml.safe_load((ROOT / "config/tcga_brca_paper.yaml").read_text())
    config |= {"downloads": {"ucsc": server.url, "gdc": server.url, "retries": 0}, "shards": 1}
    config["genotypes"]["batches"] = 1
    output = run(folder, config, "download", fails=True)
    assert (
        f"get {server.url}{refflat} and put it at {folder}/downloads/hg19/refFlat.txt.gz" in output
    )
    server.files[refflat] = gzip.compress((source / "refFlat.txt").read_bytes())
    run(folder, config, "download")

    (source / "tcga").rename(folder / "brca")
    (folder / "brca/GenomeWideSNP_6.na35.annot.csv").rename(
        folder / "GenomeWideSNP_6.na35.annot.csv"
    )
    (source / "simulated_gene_counts.tsv").rename(folder / "brca/cosmic.csv")
    server.requests.clear()
    run(folder, config, "--forceall")
    assert server.requests == []

    results = folder / "results/tcga_brca_paper"
    genes, snps = read(results / "genes.tsv"), read(results / "snps.tsv.gz")
    assert snps.hwe_p.min() >= 0.05
    assert snps.filter(regex=r"^n\d\d$").sum(axis=1).nunique() == 1
    per_gene, per_segment, single, multi = (
        read(results / f"paper/table{n}.tsv") for n in range(2, 6)
    )
    assert per_gene.loc[0, ["n", "max"]].tolist() == [len(genes), genes.n_snps.max()]
    assert per_segment.loc[0, ["n", "min"]].tolist() == [genes.n_segments.sum(), 2]
    assert single.published_single[0] == pytest.approx(genes.published_single.max(), abs=1e-3)
    assert multi.published_multi[0] == pytest.approx(genes.published_multi.max(), abs=1e-3)
    assert read(results / "impact/counts.tsv")["count"].sum() > 0


def test_a_call_matrix_with_an_sdrf_gives_the_same_counts(folder):
    """The Birdseed files are rewritten as Affymetrix Power Tools would have written them."""
    sheet = read(folder / "tcga/gdc_sample_sheet.tsv")
    paths = [
        folder / "tcga/birdseed" / row["File ID"] / row["File Name"] for _, row in sheet.iterrows()
    ]
    arrays = {
        f"cel/{p.name.partition('.')[0]}.CEL": pd.read_csv(p, sep="\t", skiprows=1, index_col=0)
        for p in paths
    }
    for column in ("Call", "Confidence"):
        matrix = pd.DataFrame({name: array[column] for name, array in arrays.items()})
        matrix.rename_axis("probeset_id").to_csv(folder / f"{column}.txt", sep="\t")
    sdrf = sheet[["Sample ID", "File Name"]].set_axis(["Extract Name", "Derived File"], axis=1)
    sdrf.to_csv(folder / "sdrf.txt", sep="\t", index=False)
    birdseed = config_for(folder, "tcga")
    genotypes = {"apt": "Call.txt", "confidences": "Confidence.txt"}
    genotypes["annotation"] = birdseed["genotypes"]["annotation"]
    matrix = birdseed | {"name": "apt", "genotypes": genotypes, "pairs": "sdrf.txt"}
    counts = []
    for config in (birdseed, matrix):
        run(folder, config, f"results/{config['name']}/filters.tsv")
        counts.append(
            pd.read_parquet(folder / "results" / config["name"] / "private/work/snps.parquet")
        )
    assert counts[0].equals(counts[1])


def follow_the_guide(folder, number):
    commands = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tcga.md").read_text(), re.S)[number]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return call("bash", "-e", "-c", commands, cwd=folder, env=os.environ | {"PATH": path})


def genotypes_of(path):
    """Copies of ALT, by site and alleles."""
    lines = call("bcftools", "query", "-f", "%CHROM %POS %REF %ALT[ %GT]\n", path).splitlines()
    calls = pd.DataFrame(map(str.split, lines)).set_index([0, 1, 2, 3])
    return calls.map(lambda call: call.count("1") if call[0] != "." else None).set_axis(
        call("bcftools", "query", "-l", path).split(), axis=1
    )


@pytest.mark.slow
def test_the_guide_imputes_the_breast_study_and_tests_a_score(tmp_path, server):
    if not shutil.which("bcftools"):
        pytest.skip("needs bcftools")
    source, folder = tmp_path / "source", tmp_path / "work"
    known = ["--untyped", 0.5, "--score-snps", 30, "--score-odds", 3, "--spacing", 10_000]
    simulate(source, "--format", "tcga", "--snps", 4800, *known)
    shutil.copytree(source / "tcga", folder / "brca")
    shutil.move(folder / "brca/GenomeWideSNP_6.na35.annot.csv", folder)
    shutil.copy(source / "simulated_gene_counts.tsv", folder / "brca/cosmic.csv")
    refflat, mutations = (source / n for n in ("refFlat.txt", "simulated_mutations.maf.gz"))
    server.files["/hg19/database/refFlat.txt.gz"] = gzip.compress(refflat.read_bytes())
    server.projects["TCGA-BRCA"] = {"a-1": mutations.read_bytes()}
    config = yaml.safe_load((ROOT / "config/tcga_brca.yaml").read_text())
    config |= {"downloads": {"ucsc": server.url, "gdc": server.url}}
    (folder / "brca.yaml").write_text(yaml.safe_dump(config))
    run(folder, config)
    truth = genotypes_of(source / "imputed.vcf.gz")
    with open(folder / "grch37.fa", "wb") as fasta:
        for chrom, sites in truth.index.to_frame().groupby(level=0):
            bases = np.full(sites[1].astype(int).max() + 1, b"N")
            bases[sites[1].astype(int) - 1] = sites[2]
            fasta.write(b">%b\n%b\n" % (chrom.encode(), bases.tobytes()))

    follow_the_guide(folder, 1)
    sent = pd.concat(map(genotypes_of, folder.glob("brca/to_impute.*.vcf.gz")))
    patients = read(folder / "results/tcga_brca/private/patients.tsv").set_index("normal").patient
    errors = (sent.rename(columns=patients) - truth).loc[sent.index, patients[sent.columns]].abs()
    assert len(sent) > 1200 and errors.count().mean() > 1000 and (errors > 0).mean().mean() < 0.01

    # What a server would send back has the samples as they were sent.
    (folder / "brca/imputed").mkdir()
    names = "".join(f"{patient} {normal}\n" for normal, patient in patients.items())
    text = gzip.decompress((source / "imputed.vcf.gz").read_bytes())
    (tmp_path / "names.txt").write_text(names), (tmp_path / "all.vcf").write_bytes(text)
    call("bcftools", "reheader", "-s", "names.txt", "-o", "named.vcf", "all.vcf", cwd=tmp_path)
    for chrom in "123":
        dose = folder / f"brca/imputed/chr{chrom}.dose.vcf.gz"
        call("bcftools", "view", "-t", chrom, "-Oz", "-o", dose, tmp_path / "named.vcf")
    score = (source / "simulated_score.txt").read_bytes().replace(b"=simulated", b"=PGS000004")
    (folder / "PGS000004_hmPOS_GRCh37.txt.gz").write_bytes(gzip.compress(score))
    converted = {path: path.stat().st_mtime for path in folder.glob("results/*/private/store/*")}

    output = " ".join(follow_the_guide(folder, 2).split())
    assert "Tumors favor the haplotype with the higher score of PGS000004" in output
    assert converted and converted == {path: path.stat().st_mtime for path in converted}
    results = folder / "results/tcga_brca"
    [planted], [score] = (
        read(p).itertuples() for p in (source / "truth/planted.tsv", results / "scores.tsv")
    )
    assert score.z > 4 and score.n_matched >= 24
    assert planted.snp in read(results / "credible_sets.tsv").snp.tolist()
    assert not read(results / "snps.tsv.gz").set_index("snp").typed[planted.snp]


@pytest.mark.slow
def test_the_guide_compares_and_pools_three_cancers(tmp_path, server):
    """One simulated download is dealt to three projects, and a fifth of its normals are solid."""
    source, folder = tmp_path / "source", tmp_path / "work"
    simulate(source, "--format", "tcga", "--pairs", 330, "--snps", 1200, "--spacing", 40_000)
    sheet = read(source / "tcga/gdc_sample_sheet.tsv")
    numbers = sheet["Case ID"].str[-4:].astype(int)
    sheet["Sample ID"] = sheet["Sample ID"].mask(
        numbers % 5 == 0, sheet["Sample ID"].str.replace("-10A", "-11A")
    )
    server.files["/hg19/database/refFlat.txt.gz"] = gzip.compress(
        (source / "refFlat.txt").read_bytes()
    )
    for number, cancer in enumerate(("brca", "ov", "skcm")):
        rows = sheet[numbers % 3 == number]
        for file_id in rows["File ID"]:
            shutil.copytree(
                source / "tcga/birdseed" / file_id, folder / cancer / "birdseed" / file_id
            )
        rows.to_csv(folder / cancer / "gdc_sample_sheet.tsv", sep="\t", index=False)
        shutil.copy(source / "tcga/clinical.tsv", folder / cancer)
        shutil.copy(source / "simulated_gene_counts.tsv", folder / cancer / "cosmic.csv")
        # With its downloads in place, from our own server, a run has no rule that could fetch one.
        server.projects[f"TCGA-{cancer.upper()}"] = {
            "a-1": (source / "simulated_mutations.maf.gz").read_bytes()
        }
        config = yaml.safe_load((ROOT / f"config/tcga_{cancer}.yaml").read_text())
        run(folder, config | {"downloads": {"ucsc": server.url, "gdc": server.url}}, "download")
        assert (folder / f"downloads/gdc/TCGA-{cancer.upper()}/files.json").exists()
    assert (folder / "downloads/hg19/refFlat.txt.gz").exists()
    shutil.copy(source / "tcga/GenomeWideSNP_6.na35.annot.csv", folder)

    output = follow_the_guide(folder, -1)
    assert "Report: pooled/report.html" in output

    [planted] = read(source / "truth/planted.tsv").itertuples()
    pooled = read(folder / "pooled/genes.tsv").set_index("gene").loc[planted.gene]
    alone = [
        read(path).set_index("gene").p_value[planted.gene]
        for path in folder.glob("results/*/genes.tsv")
    ]
    assert (pooled.signal, pooled.n_studies, len(alone)) == (1, 3, 3)
    assert pooled.p_value < min(alone) / 1000
    assert read(folder / "pooled/signal_studies.tsv").study[:3].tolist() == [
        "tcga_brca",
        "tcga_ov",
        "tcga_skcm",
    ]
    assert read(folder / "results/tcga_ov/strata/levels.tsv").level.tolist() == [
        "blood",
        "solid tissue",
    ]
