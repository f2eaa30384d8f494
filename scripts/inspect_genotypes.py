"""Check the first records of the genotype files, and list their samples."""

from job import Job, run
from pairgwas.genotypes.inspection import list_samples
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return list_samples(
        job.params.kind, job.input.genotypes, job.params.build, job.params.needs_phase, job.say
    )


if __name__ == "__main__":
    run(main)
