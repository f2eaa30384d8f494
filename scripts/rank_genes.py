"""Merge the segments' posteriors and the SNPs' p-values into the ranked genes."""

from pathlib import Path

from job import Job, run
from pairgwas.base import tables
from pairgwas.model.priors import Priors
from pairgwas.sets.layout import Layout
from pairgwas.sets.listing import member_table, sampled_singles, segment_table
from pairgwas.sets.paper_tables import paper_tables
from pairgwas.sets.posteriors import EVIDENCE, exact_posteriors, with_chains
from pairgwas.sets.ranking import TESTS, rank_sets


def main(job: Job) -> None:
    layout = Layout.load(job.input.layout)
    snps = tables.load_beside(job.input.snps, ["snp", *TESTS, *EVIDENCE])
    segments, members = exact_posteriors(layout, snps, Priors(**job.params.priors))
    if shards := job.input.chains:
        by_segment = tables.load_all(Path(shard, "segments.parquet") for shard in shards)
        by_member = tables.load_all(Path(shard, "members.parquet") for shard in shards)
        segments, members = with_chains(segments, members, by_segment, by_member)
    genes = rank_sets(layout.sets, members, segments, snps)
    tables.save(job.output.ranked, genes)
    tables.save(job.output.scored, segments)
    members = members[members["segment"] >= 0]
    tables.save(job.output.sampled, sampled_singles(members))
    tables.write_tsv(
        job.output.segments, segment_table(layout.sets, segments, members, snps["snp"])
    )
    tables.write_tsv(job.output.members, member_table(layout.sets, members, snps["snp"]))
    for path, table in zip(job.output.paper, paper_tables(genes, segments), strict=True):
        tables.write_tsv(path, table)
    tables.write_tsv(job.output.genes, genes)


run(main)
