"""Find the haplotypes that the tumors favor, on one shard's chromosomes."""

from job import Job, run
from pairgwas.haplotypes.stages import scan_tumors
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return scan_tumors(job.study, job.params.source)


if __name__ == "__main__":
    run(main)
