"""Test each SNP for an allele that tumors prefer to keep."""

from job import Job, run
from pairgwas.haplotypes.stages import score_retention
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return score_retention(job.study)


if __name__ == "__main__":
    run(main)
