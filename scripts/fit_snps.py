"""Estimate and test each SNP under both models."""

from job import Job, run
from pairgwas.model.mle import Penalty
from pairgwas.model.snp_table import fit_snps
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return fit_snps(job.study, Penalty(**job.params.penalty), job.params.published_risk)


if __name__ == "__main__":
    run(main)
