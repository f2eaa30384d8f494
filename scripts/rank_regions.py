"""Rank trees or domains, with the exact engine."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.model.priors import Priors
from pairgwas.sets.layout import load_layouts
from pairgwas.sets.loci import overlapping_genes
from pairgwas.sets.posteriors import EVIDENCE, exact_posteriors
from pairgwas.sets.ranking import TESTS, rank, score_sets
from pairgwas.sets.segments import snp_names


def main(job: Job) -> None:
    priors, loci, parts = Priors(**job.params.priors), tables.load(job.input.loci), []
    layouts = load_layouts(job.input.layout, job.input.snps, ["snp", *TESTS, *EVIDENCE])
    for chrom, layout, snps in layouts:
        segments, members = exact_posteriors(layout, snps, priors)
        scored = score_sets(layout.sets, members, segments, snps)
        scored["genes"] = overlapping_genes(scored, loci[loci["chrom"] == chrom])
        if "region" in scored:
            # Trees interleave, so their bounds do not say which SNPs they hold.
            scored["snps"] = snp_names(members["set"], members["snp"], snps["snp"])
        parts.append(scored)
    ranked = rank(parts)
    tables.save(job.output.ranked, ranked)
    tables.write_tsv(job.output.table, ranked)


run(main)
