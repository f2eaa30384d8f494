"""Read the BED file of domains."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.inputs.set_files import read_bed


def main(job: Job) -> None:
    tables.save(job.output[0], read_bed(job.file("domains"), job.params.build))


run(main)
