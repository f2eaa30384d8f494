"""Rank trees or domains."""

from job import Job, run
from pairgwas.model.priors import Priors
from pairgwas.sets.regions import rank_regions
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return rank_regions(job.study, job.params.kind, Priors(**job.params.priors))


if __name__ == "__main__":
    run(main)
