"""A whole genome with no signal, through the workflow: real positions, genes and LOH.

Genotypes are simulated. Each tumor loses heterozygosity where one real tumor did.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from common import pairgwas, show
from pairgwas.base.genome import AUTOSOME_LENGTHS
from pairgwas.model.outputs import LOH_CALIBRATION
from pairgwas.simulate.calling import Calling, call_genotypes
from pairgwas.simulate.haplotypes import draw_chromosome, haplotype_blocks
from pairgwas.simulate.losses import kept_haplotypes
from pairgwas.simulate.writers import PlinkWriter
from pairgwas.study.study import Study
from pairgwas.tables.tsv import write_tsv

PAIRS = 807
NULLS = {
    "plain": Calling(),
    "heavy_tailed_bias": Calling(bias_tails=3),
    "errors_in_normals": Calling(normal_error=0.002, tumor_error=0, error_spread=1),
}


def autosomal(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table[table[column].str.isdigit()].astype({column: int})


def write_cohort(
    folder: Path, sites: pd.DataFrame, segments: pd.DataFrame, calling: Calling
) -> None:
    random = np.random.default_rng(1)
    tumors = pd.Index(random.choice(segments["sample"].unique(), PAIRS, replace=False))
    losses = segments.assign(patient=tumors.get_indexer(segments["sample"]))
    losses = losses.query("patient >= 0 and nMinor == 0").sort_values(["patient", "chr", "start"])
    losses["kept"] = random.integers(2, size=len(losses))
    pairs = pd.DataFrame({"patient": [f"P{i}" for i in range(PAIRS)]})
    pairs = pairs.assign(normal=pairs["patient"] + "N", tumor=pairs["patient"] + "T")
    write_tsv(folder / "pairs.tsv", pairs)
    writer = PlinkWriter(folder / "cohort", [*pairs["normal"], *pairs["tumor"]])
    purity = random.uniform(0.3, 1, PAIRS)
    for chrom, own in sites.groupby("chrom"):
        positions, length = np.unique(own["pos"]), AUTOSOME_LENGTHS["hg19"][chrom - 1]
        drawn = draw_chromosome(chrom, len(positions), length, 1, 0.1, random)
        chromosome = replace(drawn, sites=drawn.sites.assign(pos=positions, snp="."))
        for rows, alleles in haplotype_blocks(chromosome, np.zeros(PAIRS, int)):
            kept = kept_haplotypes(losses[losses["chr"] == chrom], positions[rows], PAIRS)
            calls = call_genotypes(alleles, kept, purity, calling, random)[:2]
            writer.write(chromosome.sites.iloc[rows], np.hstack(calls))


def summarize(results: Path) -> dict[str, float]:
    snps = pd.read_csv(results / "snps.tsv.gz", sep="\t", usecols=["loh_p", "loh_q", "published_q"])
    genes = pd.read_csv(results / "genes.tsv", sep="\t")
    return {
        "snps": len(snps),
        "loh_p_under_0.05": (snps["loh_p"] < 0.05).mean(),
        "loh_snps": (snps["loh_q"] < 0.05).sum(),
        "published_snps": (snps["published_q"] < 0.05).sum(),
        "genes": len(genes),
        "significant_genes": (genes["q_value"] < 0.05).sum(),
        "loh_multi_over_0.9": (genes["loh_multi"] > 0.9).sum(),
        "published_multi_over_0.9": (genes["published_multi"] > 0.9).sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("positions", help="chromosome and position on hg19, with no header")
    parser.add_argument("segments", help="ASCAT segments: sample, chr, start, end, nMinor")
    parser.add_argument("refflat", type=Path)
    parser.add_argument("known_genes", type=Path)
    parser.add_argument("--null", choices=list(NULLS), action="append")
    options = parser.parse_args()
    sites = pd.read_csv(options.positions, sep="\t", names=["chrom", "pos"], dtype={"chrom": str})
    segments = autosomal(pd.read_csv(options.segments, sep="\t", dtype={"chr": str}), "chr")
    config = {
        "name": "null",
        "build": "hg19",
        "genotypes": {"plink": "cohort"},
        "pairs": "pairs.tsv",
        "refflat": str(options.refflat.resolve()),
        "benchmark": {"genes": str(options.known_genes.resolve())},
        "engine": "exact",
    }
    summaries, areas = [], []
    for null in options.null or NULLS:
        with tempfile.TemporaryDirectory() as name:
            folder, results = Path(name), Path(name, "results/null")
            write_cohort(folder, autosomal(sites, "chrom"), segments, NULLS[null])
            (folder / "config.yaml").write_text(yaml.safe_dump(config))
            targets = ["results/null/snps.tsv.gz", "results/null/benchmark/auc.tsv"]
            pairgwas("run", *targets, "-d", folder, "--configfile", folder / "config.yaml", "-c2")
            tau = Study(results).record(LOH_CALIBRATION)["tau"]
            summaries.append({"null": null, "tau": tau, **summarize(results)})
            areas.append(pd.read_csv(results / "benchmark/auc.tsv", sep="\t").assign(null=null))
    show("null_genome", pd.DataFrame(summaries))
    show("null_genome_auc", pd.concat(areas)[["null", "score", "auc", "auc_length_matched"]])


if __name__ == "__main__":
    main()
