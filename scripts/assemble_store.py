"""Join the pieces into the genotype store."""

from job import Job, run
from pairgwas.store.assemble import assemble


def main(job: Job) -> None:
    assemble(list(job.input), job.output[0])


run(main)
