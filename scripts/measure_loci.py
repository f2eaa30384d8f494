"""Choose the loci to draw, and measure the LD within each."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically
from pairgwas.report.loci import SNP_COLUMNS, best_genes, best_trees, measure_locus
from pairgwas.sets.layout import Layout
from pairgwas.sets.ranking import rank_by_p
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, snps = Store(job.input.store), tables.load_beside(job.input.snps, SNP_COLUMNS)
    nodes = tables.load(job.file("nodes")) if job.input.nodes else None
    targets = []
    if job.input.layout:
        layout = Layout.load(job.input.layout)
        targets += best_genes(rank_by_p(layout.sets, layout.members, snps), snps)
    if nodes is not None and "p_value" in nodes:
        targets += best_trees(nodes)
    normals = store.columns(tables.load(job.input.cohort)["normal"])
    with atomically(job.output[0]) as folder:
        folder.mkdir()
        for number, target in enumerate(targets, 1):
            measure_locus(target, store, normals, snps, nodes).save(folder / f"{number:02d}")


run(main)
