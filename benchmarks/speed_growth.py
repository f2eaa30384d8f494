"""Time each feature at a small size, a usual one and ten times that, in CPU seconds."""

import argparse
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from common import OUT, pairgwas, show, usage
from pairgwas import open_results
from pairgwas.core.tables.tsv import write_tsv
from speed_study import simulated

FOLDER = OUT / "growth"
ONE_ANCESTRY = ["--other-ancestry", 0, "--planted", 1]


def cohort(name: str, *options: object) -> Path:
    if not (folder := FOLDER / name).exists():
        pairgwas("simulate", folder, *ONE_ANCESTRY, *options)
    return folder


def cpu_seconds_of(work: Callable[[], object]) -> float:
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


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


def aligned_pairs(n: int) -> float:
    size = ["--pairs", n, "--snps", 100, "--chromosomes", 2]
    folder = cohort(f"bam_{n}", "--assay", "exome", "--format", "bam", *size)
    return cpu_seconds(folder, ["list_sites", "count_reads"])


def with_imputation(n: int) -> Path:
    snps = n + 25_000
    size = ["--pairs", 300, "--snps", snps, "--untyped", n / snps, "--spacing", 200_000_000 // snps]
    return cohort(
        f"imputed_{n}", "--format", "plink", *size, "--chromosomes", 1, "--switch-error", 0
    )


def imputed_variants(n: int) -> float:
    return cpu_seconds(with_imputation(n), ["score_untyped"])


def score_weights(n: int) -> float:
    """A fiftieth of them are at the study's variants."""
    folder, random = with_imputation(200_000), np.random.default_rng(1)
    headings = ["chr_name", "chr_position", "other_allele", "effect_allele"]
    where = {"sep": "\t", "comment": "#", "header": None, "usecols": [0, 1, 3, 4]}
    own = pd.read_csv(folder / "imputed.vcf.gz", **where).set_axis(headings, axis=1)
    rest = pd.DataFrame(
        random.integers([2, 1], [23, 40_000_000], (n - n // 50, 2)), columns=headings[:2]
    )
    rows = pd.concat(
        [own.sample(n // 50, random_state=1), rest.assign(other_allele="A", effect_allele="G")]
    )
    write_tsv(folder / "score.txt", rows.assign(effect_weight=random.normal(size=len(rows))))
    return cpu_seconds(folder, ["weigh_scores"], scores=["score.txt"])


def finished(size: str) -> Path:
    if not (results := simulated(size) / "results/simulated").joinpath("run.json").exists():
        pairgwas("run", "-d", simulated(size), "--configfile", simulated(size) / "config.yaml")
    return results


def pooled_studies(n: int) -> float:
    """Copies of one study's shared files, without the papers' models, each with new signs."""
    source = finished("tcga")
    snps = pd.read_csv(source / "snps.tsv.gz", sep="\t", engine="pyarrow")
    snps = snps.drop(columns=snps.filter(regex="^(published|loh)_(?!p$)").columns)
    record = json.loads((source / "run.json").read_text())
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
    return cpu_seconds_of(lambda: pairgwas("meta", *folders, "--out", FOLDER / "pool"))


def variants_asked_for(n: int) -> float:
    columns = ["snp", "effect_allele"]
    snps = pd.read_csv(finished("tcga") / "snps.tsv.gz", sep="\t", usecols=columns)
    names, alleles = snps.sample(n, random_state=1)[columns].T.to_numpy().tolist()
    return cpu_seconds_of(lambda: open_results(finished("tcga")).imbalance(names, toward=alleles))


def reported_snps(n: int) -> float:
    size = ["--pairs", 50, "--snps", n, "--chromosomes", 22, "--spacing", 2_800_000_000 // n]
    folder = cohort(f"reported_{n}", "--format", "plink", *size)
    return cpu_seconds(folder, ["write_report"], engine="exact", forest={"enabled": False})


# Each with a small size and a usual one.
FEATURES: list[tuple[Callable[[int], float], int, int]] = [
    (rare_variants, 10_000, 100_000),
    (aligned_pairs, 20, 200),
    (imputed_variants, 20_000, 200_000),
    (score_weights, 100_000, 1_000_000),
    (pooled_studies, 2, 3),
    (variants_asked_for, 100, 1000),
    (reported_snps, 90_000, 900_000),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[feature.__name__ for feature, *_ in FEATURES], nargs="+")
    only, rows = parser.parse_args().only, []
    for feature, small, usual in FEATURES:
        if not only or feature.__name__ in only:
            feature(small)  # compiles the kernels
            rows.append((feature.__name__, usual, *map(feature, (small, usual, 10 * usual))))
            print(*rows[-1], flush=True)
    times = pd.DataFrame(rows, columns=["feature", "usual_size", "small", "usual", "ten_times"])
    show("speed_growth", times.assign(ratio=times["ten_times"] / times["usual"]))


if __name__ == "__main__":
    main()
