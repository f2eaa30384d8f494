"""Rank the pathways of a GMT file."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError, name_some
from pairgwas.inputs.set_files import read_gmt
from pairgwas.sets.layout import Layout
from pairgwas.sets.pathways import rank_pathways
from pairgwas.sets.ranking import TESTS


def main(job: Job) -> None:
    layout, path = Layout.load(job.input.layout), job.file("pathways")
    snps, segments = (
        tables.load_beside(job.input.snps, ["snp", *TESTS]),
        tables.load(job.input.segments),
    )
    pathways = read_gmt(path)
    ranked, unmatched = rank_pathways(pathways, layout.sets, layout.members, segments, snps)
    if len(unmatched) == sum(map(len, pathways.values())):
        examples = name_some(unmatched["gene"], 4)
        raise InputError(f"{path}: none of its genes ({examples}) is a symbol in refFlat")
    tables.save(job.output.ranked, ranked)
    tables.write_tsv(job.output.unmatched, unmatched)
    tables.write_tsv(job.output.table, ranked)


run(main)
