"""Write all that is known about each kept SNP."""

import pandas as pd

from job import Job, run
from pairgwas.base import tables
from pairgwas.model.priors import Priors
from pairgwas.sets.listing import snp_table


def main(job: Job) -> None:
    priors = Priors(**job.params.priors)

    def complete(snps: pd.DataFrame) -> pd.DataFrame:
        members = tables.load_between(job.input.sampled, "number", snps.index[0], snps.index[-1])
        return snp_table(snps, members, priors)

    tables.write_tsv(job.output[0], map(complete, tables.batches(job.input.snps)))


run(main)
