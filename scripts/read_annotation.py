"""Read the Affymetrix annotation once, for all the batches."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.inputs.affy_annotation import read_annotation


def main(job: Job) -> None:
    tables.save(job.output[0], read_annotation(job.file("annotation"), job.params.build))


run(main)
