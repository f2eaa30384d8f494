"""Filter the SNPs, and take their nine counts."""

from job import Job, run
from pairgwas.cohort.snp_filters import SnpLimits, filter_snps
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return filter_snps(job.study, SnpLimits(**job.params.limits), job.params.build)


if __name__ == "__main__":
    run(main)
