"""Phase the kept normals on one shard's chromosomes."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically
from pairgwas.base.threads import in_threads
from pairgwas.cohort.blocks import shard_chromosomes
from pairgwas.inputs.genetic_map import GeneticMap
from pairgwas.retention.phasing import Phaser
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, cohort = Store(job.input.store), tables.load(job.input.cohort)
    genetic_map = GeneticMap(job.input.get("genetic_map") or [], job.params.build)
    phaser = Phaser(store, cohort, genetic_map, job.params.build, job.params.seed, job.memory_mb)
    chromosomes = shard_chromosomes(job.input.snps, ["pos", "row"], *job.shard)
    with atomically(job.output[0]) as folder:
        folder.mkdir()
        for progress in in_threads(lambda own: phaser.phase(folder, own[1]), chromosomes):
            job.say(progress)


run(main)
