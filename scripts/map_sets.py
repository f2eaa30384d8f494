"""Find the SNPs of each gene, domain or tree, cut it into segments, and thin those for LD."""

from collections.abc import Iterator

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError
from pairgwas.cohort.attrition import in_words
from pairgwas.forest.trees import TREE_COLUMNS, trees_as_sets
from pairgwas.sets.layout import Layout, save_layouts
from pairgwas.sets.segments import cut_into_segments, members_within
from pairgwas.sets.thinning import thin_segments
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, settings, kind = Store(job.input.store), job.params.settings, job.wildcards.kind
    normals = store.columns(tables.load(job.input.cohort)["normal"])
    longest, min_snps = settings["segment_length"], settings["min_snps"]
    sources = tables.by_chromosome([job.input.sets], TREE_COLUMNS if kind == "trees" else None)
    intervals = {} if kind == "trees" else dict(sources)

    def layouts() -> Iterator[tuple[int, Layout]]:
        for chrom, snps in tables.by_chromosome([job.input.snps], ["pos", "row", "maf"]):
            if kind == "trees":
                sets, members = trees_as_sets(next(sources)[1])
            elif chrom in intervals:
                sets = intervals[chrom].reset_index(drop=True)
                members = members_within(sets, snps)
            else:
                continue
            segments, members = cut_into_segments(sets, members, snps, longest, min_snps)
            members = thin_segments(store, normals, snps, members, settings["thin_r2"])
            yield chrom, Layout(sets, segments, members)

    if save_layouts(job.output[0], layouts()) == 0:
        raise InputError(
            f"No SNP falls in a {kind[:-1]}. Are the {kind} on the build and the chromosomes of"
            f" the genotypes?\n{in_words(tables.load(job.input.steps))}"
        )


run(main)
