"""Write all that is known about each kept SNP."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.model.priors import Priors
from pairgwas.sets.listing import snp_table


def main(job: Job) -> None:
    priors, sampled = Priors(**job.params.priors), tables.load(job.input.sampled).set_index("snp")
    batches = tables.batches(job.input.snps)
    tables.write_tsv(job.output[0], (snp_table(snps, sampled, priors) for snps in batches))


run(main)
