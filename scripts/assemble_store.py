"""Join the pieces into the genotype store."""

from job import Job, run
from pairgwas.store.assemble import assemble, open_pieces


def main(job: Job) -> None:
    assemble(open_pieces(job.input), job.output[0])


run(main)
