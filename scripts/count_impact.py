"""Count the predicted effects of mutations in the top genes."""

from pathlib import Path

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError, name_some
from pairgwas.base.files import read_json
from pairgwas.evaluation.impact import count_impact
from pairgwas.inputs.maf import read_mutations


def main(job: Job) -> None:
    paths = job.input.get("mutations")
    if listing := job.file("listing"):
        paths = [str(Path(listing).with_name(name)) for name in read_json(listing)]
    genes, mutations = tables.load(job.input.genes), read_mutations(paths, with_predictions=True)
    if not mutations["gene"].isin(genes["gene"]).any():
        raise InputError(f"{name_some(paths, 3)}: no Hugo_Symbol is the name of a scored gene")
    tables.write_tsv(
        job.output.counts, count_impact(genes, mutations, job.params.top, job.params.seed)
    )


run(main)
