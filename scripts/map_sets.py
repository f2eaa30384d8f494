"""Find the SNPs of each gene, domain or tree, cut it into segments, and thin those for LD."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError
from pairgwas.cohort.attrition import in_words
from pairgwas.forest.trees import TREE_COLUMNS, trees_as_sets
from pairgwas.sets.layout import Layout
from pairgwas.sets.segments import cut_into_segments, members_within
from pairgwas.sets.thinning import thin_segments
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, settings, kind = Store(job.input.store), job.params.settings, job.wildcards.kind
    snps = tables.load(job.input.snps, ["chrom", "pos", "row", "maf"])
    if kind == "trees":
        sets, members = trees_as_sets(tables.load(job.input.sets, TREE_COLUMNS))
    else:
        sets = tables.load(job.input.sets)
        members = members_within(sets, snps)
    if members.empty:
        raise InputError(
            f"No SNP falls in a {kind[:-1]}, of {len(sets):,}. Are the {kind} on the build and the"
            f" chromosomes of the genotypes?\n{in_words(tables.load(job.input.steps))}"
        )
    longest, min_snps = settings["segment_length"], settings["min_snps"]
    segments, members = cut_into_segments(sets, members, snps, longest, min_snps)
    normals = store.columns(tables.load(job.input.cohort)["normal"])
    members = thin_segments(store, normals, snps, members, settings["thin_r2"])
    Layout(sets, segments, members).save(job.output[0])


run(main)
