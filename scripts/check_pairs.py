"""Choose the panel of common SNPs, and check each pair on it."""

from job import Job, run
from pairgwas.cohort.pair_checks import PairLimits, check_pairs
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return check_pairs(job.study, PairLimits(**job.params.limits))


if __name__ == "__main__":
    run(main)
