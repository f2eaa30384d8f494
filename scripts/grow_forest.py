"""Grow the forests of one shard's chromosomes."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically
from pairgwas.cohort.blocks import shard_chromosomes
from pairgwas.forest.build import ForestSettings, build_forest
from pairgwas.forest.storage import read_variables, save_forest
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, settings = Store(job.input.store), ForestSettings.from_config(job.params.settings)
    normals = store.columns(tables.load(job.input.cohort)["normal"])
    with atomically(job.output[0]) as folder:
        folder.mkdir()
        for chrom, snps in shard_chromosomes(
            job.input.snps, ["snp", "pos", "row", "flip"], *job.shard
        ):
            variables = read_variables(store, snps, normals)
            forest = build_forest(
                variables, snps["pos"].to_numpy(), settings, job.params.seed, chrom
            )
            save_forest(folder, forest, snps, job.params.with_variables)


run(main)
