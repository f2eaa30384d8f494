"""Convert one batch of genotype files into pieces of the store."""

from job import Job, run
from pairgwas.genotypes.conversion import Reading, convert_genotypes


def main(job: Job) -> None:
    files, reading = list(job.input.genotypes), Reading(**job.params.reading)
    convert_genotypes(job.study, files, reading, job.wildcards.batch, job.say)


if __name__ == "__main__":
    run(main)
