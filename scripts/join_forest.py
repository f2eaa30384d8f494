"""Join the chromosomes' forests into the study's tables."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.forest.storage import (
    INTERNAL_COLUMNS,
    PROBABILITY_COLUMNS,
    chromosome_files,
    join_parts,
)


def main(job: Job) -> None:
    shards = job.input.forest
    files = chromosome_files(shards, "nodes.parquet")
    if verdicts := job.file("verdicts"):
        tables.save(job.output.all_nodes, tables.load_all(files).join(tables.load(verdicts)))
    else:
        tables.save(job.output.all_nodes, map(tables.load, files))
    batches = tables.batches([job.output.all_nodes])
    tables.write_tsv(job.output.nodes, (nodes.drop(columns=INTERNAL_COLUMNS) for nodes in batches))
    join_parts(
        job.output.probabilities, PROBABILITY_COLUMNS, chromosome_files(shards, "probabilities.gz")
    )
    people = tables.load(job.input.cohort)["patient"]
    join_parts(job.output["values"], ["node", *people], chromosome_files(shards, "values.gz"))


run(main)
