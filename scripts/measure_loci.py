"""Choose the loci to draw, and measure the LD within each."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically
from pairgwas.report.loci import SNP_COLUMNS, best_genes, best_trees, measure_locus
from pairgwas.sets.layout import load_layouts
from pairgwas.sets.ranking import TESTS, combine_tests, rank
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, nodes, targets = Store(job.input.store), job.file("nodes"), []
    if folder := job.input.layout:
        layouts = load_layouts(folder, job.input.snps, ["snp", *TESTS])
        targets += best_genes(
            rank(combine_tests(own.sets, own.members, snps) for _, own, snps in layouts)
        )
    if job.params.has_phenotype:
        targets += best_trees(tables.batches([nodes]))
    normals = store.columns(tables.load(job.input.cohort)["normal"])
    with atomically(job.output[0]) as folder:
        for chrom, snps in tables.by_chromosome(job.input.snps, SNP_COLUMNS):
            for number, target in enumerate(targets, 1):
                if target.chrom == chrom:
                    own = tables.load_between(nodes, "chrom", chrom, chrom) if nodes else None
                    measure_locus(target, store, normals, snps, own).save(folder / f"{number:02d}")


run(main)
