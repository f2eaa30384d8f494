"""Merge the segments' posteriors and the SNPs' p-values into the ranked genes."""

from pathlib import Path

from job import Job, run
from pairgwas.base import tables
from pairgwas.model.priors import Priors
from pairgwas.sets.layout import load_layouts
from pairgwas.sets.listing import MEMBER_COLUMNS, member_table, segment_table
from pairgwas.sets.paper_tables import paper_tables
from pairgwas.sets.posteriors import EVIDENCE, exact_posteriors, with_chains
from pairgwas.sets.ranking import TESTS, rank, score_sets


def main(job: Job) -> None:
    priors, parts = Priors(**job.params.priors), []
    layouts = load_layouts(job.input.layout, job.input.snps, ["snp", *TESTS, *EVIDENCE])
    with (
        tables.saving(job.output.scored) as add_segments,
        tables.saving(job.output.sampled) as add_members,
    ):
        for chrom, layout, snps in layouts:
            segments, members = exact_posteriors(layout, snps, priors)
            if shards := job.input.chains:
                by_segment, by_member = (
                    tables.load_all(Path(shard, f"chr{chrom}.{name}.parquet") for shard in shards)
                    for name in ("segments", "members")
                )
                segments, members = with_chains(segments, members, by_segment, by_member)
            parts.append(score_sets(layout.sets, members, segments, snps))
            members = members[members["segment"] >= 0]
            segments = segment_table(layout.sets, segments, members, snps["snp"])
            add_segments(segments)
            add_members(member_table(segments, members, snps))
    genes, sizes = rank(parts), tables.load(job.output.scored, ["n_snps"])
    tables.save(job.output.ranked, genes)
    tables.write_tsv(job.output.segments, tables.batches([job.output.scored]))
    tables.write_tsv(job.output.members, tables.batches([job.output.sampled], MEMBER_COLUMNS))
    for path, table in zip(job.output.paper, paper_tables(genes, sizes), strict=True):
        tables.write_tsv(path, table)
    tables.write_tsv(job.output.genes, genes)


run(main)
