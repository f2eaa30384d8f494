"""The whole paired analysis from PLINK files with the defaults, at TCGA's size and at a tenth."""

import argparse
import shutil
from pathlib import Path

import pandas as pd

from common import OUT, pairgwas, seconds, show, usage

SIZES = {"tenth_of_snps": (90_546, 1070), "tenth_of_pairs": (905_461, 107), "tcga": (905_461, 1070)}


def run_study(folder: Path, n_snps: int, n_pairs: int) -> float:
    if not folder.exists():
        size = ["--snps", n_snps, "--pairs", n_pairs, "--chromosomes", 22, "--spacing", 3200]
        # One ancestry, so that every pair is kept.
        pairgwas("simulate", folder, "--format", "plink", *size, "--other-ancestry", 0)
    shutil.rmtree(folder / "results", ignore_errors=True)
    return seconds(
        lambda: pairgwas("run", "-d", folder, "--configfile", folder / "config.yaml", "-c2")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=list(SIZES), action="append")
    totals, stages = [], []
    for name in parser.parse_args().size or SIZES:
        elapsed, jobs = run_study(OUT / name, *SIZES[name]), usage(OUT / name / "results/simulated")
        report_mb = (OUT / name / "results/simulated/report.html").stat().st_size / 1e6
        totals.append((name, elapsed, len(jobs), jobs["peak_mb"].max(), report_mb))
        by_rule = jobs.groupby("rule").agg(
            {
                "seconds": "sum",
                "cpu_seconds": "sum",
                "peak_mb": "max",
                "mem_mb": "min",
                "runtime": "min",
            }
        )
        stages.append(by_rule.assign(size=name).sort_values("seconds", ascending=False))
    show("speed_stages", pd.concat(stages).reset_index())
    show(
        "speed_study",
        pd.DataFrame(totals, columns=["size", "seconds", "jobs", "peak_mb", "report_mb"]),
    )


if __name__ == "__main__":
    main()
