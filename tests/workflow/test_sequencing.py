"""Whole runs on simulated reads."""

import os
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from pairgwas.cohort.outputs import SNPS
from pairgwas.haplotypes.outputs import RETENTION
from pairgwas.simulate.cohort import Cohort
from pairgwas.simulate.genes import write_refflat
from pairgwas.simulate.nulls import SIGNAL_NULLS
from pairgwas.study.study import Study
from support.bams import write_bams
from support.browser import opened
from support.studies import ROOT, call, read, run, simulate


@pytest.mark.skipif(
    not (shutil.which("bcftools") and shutil.which("samtools")),
    reason="needs bcftools and samtools",
)
def test_the_guide_leads_from_bam_files_to_the_planted_gene(tmp_path):
    sizes = {"pairs": 80, "snps": 150, "chromosomes": 1, "planted": 1, "odds": 30}
    cohort = Cohort(SIGNAL_NULLS["exomes"].changed(**sizes, build="hg38"))
    [block], patients = cohort.chromosomes(), cohort.patients.patient
    pairs = pd.DataFrame({"patient": patients, "normal": patients + "N", "tumor": patients + "T"})
    pairs.to_csv(tmp_path / "pairs.tsv", sep="\t", index=False)
    sites = block.sites.assign(chrom=21)
    write_bams(tmp_path, sites, block.signal, [*pairs.normal, *pairs.tumor], "hg38")
    write_refflat(tmp_path / "refFlat.txt", cohort.genes[0].assign(chrom=21))

    [commands] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/sequencing.md").read_text(), re.S)
    assert "refflat: refFlat.txt" in commands  # so nothing is downloaded
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = ["bash", "-e", "-o", "pipefail", "-c", commands]
    assert "ready for a run" in call(*shell, cwd=tmp_path, env=os.environ | {"PATH": path})

    results = tmp_path / "results/exomes"
    significant = read(results / "genes.tsv").query("q_value < 0.001")
    assert cohort.planted[0]["gene"] in significant.gene.tolist()
    assert set(read(results / "private/loh_rates.tsv").evidence) == {"depths"}
    assert read(results / "private/loh_segments.tsv.gz").minor_share.between(0, 0.5).all()
    with opened(results / "report.html") as page:
        assert "read depths of 80 tumors" in page.inner_text("#evidence")
        assert re.search("none has q|found nothing", page.inner_text("#control"))


def test_counts_with_the_normals_from_a_vcf(tmp_path):
    options = "--assay", "exome", "--format", "facets", "--format", "vcf", "--contaminated", 0.2
    config = simulate(tmp_path / "s", "--pairs", 120, "--snps", 1200, *options)
    folder = tmp_path / "s"
    rows = pd.read_csv(folder / "cohort.vcf.gz", sep="\t", comment="#", header=None, dtype=str)
    normals = rows.iloc[:, : 9 + 120].replace(":.*", "", regex=True)
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    names = [*header, *read(folder / "pairs.tsv").normal]
    normals.to_csv(folder / "normals.vcf", sep="\t", header=names, index=False)
    config["genotypes"] |= {"vcf": "normals.vcf", "batches": 2}

    output = run(folder, config | {"shards": 1}, "score_retention")
    assert re.search(r"converted \d+ of this batch's \d+ count files", output)
    snps = Study(folder / "results/simulated").snps([SNPS, RETENTION]).set_index("snp")
    assert snps.retention_p[read(folder / "truth/planted.tsv").snp[0]] < 1e-4
    found = read(folder / "results/simulated/private/patients.tsv").contamination
    assert found.corr(read(folder / "truth/patients.tsv").contamination) > 0.9
