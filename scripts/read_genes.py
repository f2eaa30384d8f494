"""Read refFlat into the loci of genes."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import checksum, write_json
from pairgwas.inputs.refflat import read_refflat
from pairgwas.sets.loci import gene_loci


def main(job: Job) -> None:
    path = job.file("refflat")
    tables.save(job.output.sets, gene_loci(read_refflat(path, job.params.build), job.params.flank))
    write_json(job.output.annotation, {"refflat_sha256": checksum(path)})


run(main)
