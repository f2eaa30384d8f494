"""Join the pieces into the genotype store."""

from job import Job, run
from pairgwas.store.assemble import assemble, open_pieces
from pairgwas.store.outputs import PIECES, STORE


def main(job: Job) -> None:
    assemble(open_pieces(job.study.paths(PIECES)), job.study.place_of(STORE))


if __name__ == "__main__":
    run(main)
