"""Choose the loci to draw, and measure the LD within each."""

from job import Job, run
from pairgwas.report.best_loci import measure_loci
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return measure_loci(job.study)


if __name__ == "__main__":
    run(main)
