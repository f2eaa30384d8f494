"""Rank the genes."""

from job import Job, run
from pairgwas.model.priors import Priors
from pairgwas.sets.genes import rank_genes
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return rank_genes(job.study, Priors(**job.params.priors))


if __name__ == "__main__":
    run(main)
