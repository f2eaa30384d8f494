"""Test each SNP for an allele that tumors prefer to keep."""

from functools import reduce
from pathlib import Path

import numpy as np

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError
from pairgwas.base.files import write_json
from pairgwas.model.calibration import MIN_SNPS_FOR_TAU
from pairgwas.retention.scan import SUM_COLUMNS
from pairgwas.retention.statistics import loh_frequency, retention_tests


def main(job: Job) -> None:
    def files(name: str) -> list[Path]:
        return [Path(shard, f"{name}.parquet") for shard in job.input.scans]

    snps, rates = (
        tables.load(job.input.snps, ["chrom", "pos", "flip"]),
        tables.load_all(files("rates")),
    )
    sums = reduce(np.add, (tables.load(file).to_numpy() for file in files("sums")))
    if not sums[:, SUM_COLUMNS.index("phased")].any():
        raise InputError("config: phase: no heterozygous call of a kept normal is phased")
    tests, tau = retention_tests(sums, snps["flip"].to_numpy())
    tables.save(job.output.tests, tests)
    n_tested = tests["retention_p"].notna().sum()
    write_json(
        job.output.calibration, {"tau": tau, "estimated": bool(n_tested >= MIN_SNPS_FOR_TAU)}
    )
    lost = sums[:, SUM_COLUMNS.index("lost")]
    tables.write_tsv(job.output.frequency, loh_frequency(snps, lost, len(rates)))
    tables.write_tsv(job.output.segments, tables.load_all(files("segments")))
    tables.write_tsv(job.output.rates, rates)


run(main)
