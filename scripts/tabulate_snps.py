"""Write all that is known about each kept SNP."""

from job import Job, run
from pairgwas.model.priors import Priors
from pairgwas.sets.listing import tabulate_snps
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return tabulate_snps(job.study, Priors(**job.params.priors))


if __name__ == "__main__":
    run(main)
