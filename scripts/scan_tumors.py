"""Find the haplotypes that one shard's tumors kept."""

import numpy as np
import pandas as pd

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically
from pairgwas.base.shards import consecutive_share
from pairgwas.retention.reading import patient_codes, phased_stores
from pairgwas.retention.scan import SUM_COLUMNS, scan_patients
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    pairs = tables.load(job.input.cohort).dropna(subset="tumor")
    pairs = pairs.iloc[consecutive_share(np.ones(len(pairs), int), *job.shard)]
    snps = tables.load(job.input.snps, ["chrom", "pos", "row"])
    phased = phased_stores(job.input.phased) if job.input.phased else None
    codes = patient_codes(Store(job.input.store), phased, snps, pairs)
    scan = scan_patients(codes, snps["chrom"].to_numpy(), snps["pos"].to_numpy())
    names = pairs["patient"].array
    scan.rates.insert(0, "patient", names)
    segments = scan.segments.assign(patient=names.take(scan.segments["patient"].to_numpy()))
    with atomically(job.output[0]) as folder:
        tables.save(folder / "sums.parquet", pd.DataFrame(scan.sums, columns=SUM_COLUMNS))
        tables.save(folder / "segments.parquet", segments)
        tables.save(folder / "rates.parquet", scan.rates)


run(main)
