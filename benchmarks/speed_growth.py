"""Time each feature at one size and at ten times that. None should take over ten times as long."""

import argparse
import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from common import OUT, pairgwas, seconds, show, usage
from pairgwas import open_results
from pairgwas.core.tables.tsv import write_tsv
from speed_study import simulated

FOLDER = OUT / "growth"
ONE_ANCESTRY = ["--other-ancestry", 0, "--planted", 1]


def cohort(name: str, *options: object) -> Path:
    if not (folder := FOLDER / name).exists():
        pairgwas("simulate", folder, *ONE_ANCESTRY, *options)
    return folder


def cpu_seconds(folder: Path, rules: list[str], **changes: object) -> float:
    """Of these rules' jobs. The last rule ends the run."""
    config = yaml.safe_load((folder / "config.yaml").read_text()) | changes
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    study = ["-d", folder, "--configfile", folder / "study.yaml", "--cores", 2]
    pairgwas("run", *study, "--until", rules[-1], "--forcerun", *rules)
    return usage(folder / "results/simulated").loc[rules, "cpu_seconds"].sum()


def rare_variants(n: int) -> float:
    size = ["--pairs", 200, "--snps", 5000, "--rare-variants", n]
    folder = cohort(f"rare_{n}", "--assay", "exome", *size)
    return cpu_seconds(folder, ["read_carriers", "find_second_hits"])


def aligned_sites(n: int) -> float:
    size = ["--pairs", 20, "--snps", n, "--chromosomes", 2]
    folder = cohort(f"aligned_{n}", "--assay", "exome", "--format", "bam", *size)
    return cpu_seconds(folder, ["count_reads"])


def with_imputation(n: int) -> Path:
    size = ["--pairs", 300, "--snps", n + 5000, "--untyped", n / (n + 5000), "--chromosomes", 1]
    return cohort(f"imputed_{n}", "--format", "plink", *size, "--spacing", 50_000_000 // (n + 5000))


def imputed_variants(n: int) -> float:
    return cpu_seconds(with_imputation(n), ["score_untyped"])


def score_weights(n: int) -> float:
    """A tenth of them are at the study's variants."""
    folder, random = with_imputation(200_000), np.random.default_rng(1)
    headings = ["chr_name", "chr_position", "other_allele", "effect_allele"]
    where = {"sep": "\t", "comment": "#", "header": None, "usecols": [0, 1, 3, 4]}
    own = pd.read_csv(folder / "imputed.vcf.gz", **where).set_axis(headings, axis=1)
    rest = pd.DataFrame(
        random.integers([2, 1], [23, 40_000_000], (n * 9 // 10, 2)), columns=headings[:2]
    )
    rows = pd.concat(
        [own.sample(n // 10, random_state=1), rest.assign(other_allele="A", effect_allele="G")]
    )
    write_tsv(folder / "score.txt", rows.assign(effect_weight=random.normal(size=len(rows))))
    return cpu_seconds(folder, ["weigh_scores"], scores=["score.txt"])


def finished(size: str) -> Path:
    if not (results := simulated(size) / "results/simulated").joinpath("run.json").exists():
        pairgwas("run", "-d", simulated(size), "--configfile", simulated(size) / "config.yaml")
    return results


def pooled_studies(n: int) -> float:
    """Copies of one study's shared files, each with its SNPs' signs drawn anew."""
    source = finished("tenth_of_snps")
    snps, record = (
        pd.read_csv(source / "snps.tsv.gz", sep="\t"),
        json.loads((source / "run.json").read_text()),
    )
    folders = [FOLDER / f"study_{number}" for number in range(n)]
    for number, folder in enumerate(folders):
        if folder.exists():
            continue
        signs = np.random.default_rng(number).choice([-1, 1], len(snps))
        write_tsv(
            folder / "snps.tsv.gz", snps.assign(retention_score=signs * snps["retention_score"])
        )
        for name in ("genes.tsv", "signals.tsv", "credible_sets.tsv"):
            shutil.copy(source / name, folder)
        settings = record["settings"] | {"name": folder.name, "seed": number}
        (folder / "run.json").write_text(json.dumps(record | {"settings": settings}))
    shutil.rmtree(FOLDER / "pool", ignore_errors=True)
    return seconds(lambda: pairgwas("meta", *folders, "--out", FOLDER / "pool"))


def variants_asked_for(n: int) -> float:
    columns = ["snp", "effect_allele"]
    snps = pd.read_csv(finished("tcga") / "snps.tsv.gz", sep="\t", usecols=columns)
    names, alleles = snps.sample(n, random_state=1)[columns].T.to_numpy().tolist()
    started = time.perf_counter()
    open_results(finished("tcga")).imbalance(names, toward=alleles)
    return time.perf_counter() - started


def reported_snps(n: int) -> float:
    folder = finished("tcga" if n > 500_000 else "tenth_of_snps").parents[1]
    return cpu_seconds(folder, ["write_report"])


FEATURES: list[tuple[Callable[[int], float], int]] = [
    (rare_variants, 20_000),
    (aligned_sites, 500),
    (imputed_variants, 20_000),
    (score_weights, 200_000),
    (pooled_studies, 3),
    (variants_asked_for, 1000),
    (reported_snps, 90_546),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[feature.__name__ for feature, _ in FEATURES], nargs="+")
    only, rows = parser.parse_args().only, []
    for feature, n in FEATURES:
        if not only or feature.__name__ in only:
            feature(n)  # compiles the kernels
            rows.append((feature.__name__, n, feature(n), feature(10 * n)))
            print(*rows[-1], flush=True)
    times = pd.DataFrame(rows, columns=["feature", "size", "seconds", "seconds_at_ten_times"])
    show("speed_growth", times.assign(ratio=times["seconds_at_ten_times"] / times["seconds"]))


if __name__ == "__main__":
    main()
