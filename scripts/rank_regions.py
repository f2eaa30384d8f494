"""Rank trees or domains, with the exact engine."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.model.priors import Priors
from pairgwas.sets.layout import Layout
from pairgwas.sets.loci import overlapping_genes
from pairgwas.sets.posteriors import EVIDENCE, exact_posteriors
from pairgwas.sets.ranking import TESTS, rank_sets
from pairgwas.sets.segments import snp_names


def main(job: Job) -> None:
    layout = Layout.load(job.input.layout)
    snps = tables.load_beside(job.input.snps, ["snp", *TESTS, *EVIDENCE])
    segments, members = exact_posteriors(layout, snps, Priors(**job.params.priors))
    ranked = rank_sets(layout.sets, members, segments, snps)
    ranked["genes"] = overlapping_genes(ranked, tables.load(job.input.loci))
    tables.save(job.output.ranked, ranked)
    if "region" in ranked:
        # Trees interleave, so their bounds do not say which SNPs they hold.
        ranked["snps"] = snp_names(members["set"], members["snp"], snps["snp"])
    tables.write_tsv(job.output.table, ranked)


run(main)
