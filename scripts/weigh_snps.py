"""Compute each SNP's Bayes factor under both models."""

from job import Job, run
from pairgwas.model.priors import Priors
from pairgwas.model.snp_table import weigh_snps
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return weigh_snps(job.study, Priors(**job.params.priors), job.params.published_risk)


if __name__ == "__main__":
    run(main)
