"""Whole studies on two cores, beside an earlier commit. Each has its defaults."""

import argparse
import os
import shutil
import sys
from itertools import chain
from pathlib import Path

import pandas as pd

from common import OUT, call, checkout, pairgwas, seconds, show, usage

SIZES = {
    "small": (5000, 200),
    "tenth_of_snps": (90_546, 1070),
    "tenth_of_pairs": (905_461, 107),
    "tcga": (905_461, 1070),
}
# Sequenced, as a VCF with AD: SNPs, pairs, chromosomes, and the bases between SNPs.
SEQUENCED = {
    "small_dense": (5000, 100, 1, 333),
    "dense": (300_000, 500, 1, 333),
    "dense_2000": (300_000, 2000, 1, 333),
    "genome": (5_200_000, 500, 22, 550),
}


def simulated(name: str) -> Path:
    if not (folder := OUT / name).exists():
        shape = SEQUENCED.get(name) or (*SIZES[name], 22, 3200)
        size = zip(["--snps", "--pairs", "--chromosomes", "--spacing"], shape, strict=True)
        kind = ["--assay", "genome"] if name in SEQUENCED else ["--format", "plink"]
        # One ancestry, so that every pair is kept.
        pairgwas("simulate", folder, *kind, *chain(*size), "--other-ancestry", 0)
    return folder


def run_study(folder: Path, source: Path) -> float:
    for name in ("results", ".snakemake"):
        shutil.rmtree(folder / name, ignore_errors=True)
    program = [sys.executable, "-c", "import sys, pairgwas.cli; sys.exit(pairgwas.cli.main())"]
    arguments = ["run", "-d", folder, "--configfile", folder / "config.yaml", "--cores", 2]
    env = os.environ | {"PYTHONPATH": str(source / "scripts")}
    return seconds(lambda: call(*program, *arguments, env=env))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=[*SIZES, *SEQUENCED], action="append")
    parser.add_argument("--beside", metavar="COMMIT", help="such as 3c6e6b7, the release 0.2.0")
    parser.add_argument("--repeats", type=int, default=1, help="the versions take turns")
    options, totals, stages = parser.parse_args(), [], []
    versions = {options.beside: checkout(options.beside)} if options.beside else {}
    versions["this"] = Path(__file__).resolve().parents[1]
    for source in versions.values():
        for name in ("small", "small_dense"):
            run_study(simulated(name), source)  # compiles the kernels
    for name in options.size or SIZES:
        for version, source in [*versions.items()] * options.repeats:
            elapsed, results = run_study(simulated(name), source), OUT / name / "results/simulated"
            jobs, report_mb = usage(results), (results / "report.html").stat().st_size / 1e6
            ended, answered = ((results / n).stat().st_mtime for n in ("run.json", "signals.tsv"))
            of_jobs = len(jobs), jobs["cpu_seconds"].sum(), jobs["peak_mb"].max()
            disk_mb = sum(path.stat().st_size for path in results.rglob("*")) / 1e6
            signals_by = elapsed - ended + answered
            totals.append((name, version, elapsed, signals_by, *of_jobs, disk_mb, report_mb))
            sums = {"seconds": "sum", "cpu_seconds": "sum", "peak_mb": "max", "mem_mb": "min"}
            by_rule = jobs.groupby("rule").agg(sums).sort_values("cpu_seconds", ascending=False)
            stages.append(by_rule.assign(size=name, version=version))
    show("speed_stages", pd.concat(stages).reset_index())
    columns = ["size", "version", "seconds", "signals_by", "jobs", "cpu_seconds", "peak_mb"]
    columns += ["disk_mb", "report_mb"]
    show("speed_study", pd.DataFrame(totals, columns=columns))


if __name__ == "__main__":
    main()
