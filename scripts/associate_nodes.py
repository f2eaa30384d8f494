"""Test one shard's nodes against the phenotype and its permutations."""

import pandas as pd

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError
from pairgwas.base.files import atomically
from pairgwas.forest.association import associate, lay_out
from pairgwas.forest.storage import chromosome_files, load_variables


def main(job: Job) -> None:
    cohort = tables.load(job.input.cohort)
    status = cohort["status"].fillna(-1).to_numpy(int)
    if not {0, 1} <= set(status):
        raise InputError(
            "phenotype: the kept people are all cases or all controls; see patients.tsv"
        )
    strata = pd.factorize(cohort["stratum"])[0]
    design = lay_out(status, strata, job.params.permutations, job.params.seed)
    with atomically(job.output[0]) as folder:
        folder.mkdir()
        for file in chromosome_files(job.input.forest, "nodes.parquet"):
            layers = tables.load(file, ["layer"])["layer"].to_numpy()
            tests, least = associate(load_variables(file, len(cohort)), layers, design)
            chrom = file.name.partition(".")[0]
            tables.save(folder / f"{chrom}.tests.parquet", tests)
            tables.save(folder / f"{chrom}.least.parquet", least.stack().reset_index(name="p"))


run(main)
