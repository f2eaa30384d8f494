"""Keep the patients of one ancestry."""

from job import Job, run
from pairgwas.cohort.ancestry import select_ancestry
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return select_ancestry(job.study, job.params.keep, job.params.pcs)


if __name__ == "__main__":
    run(main)
