"""Rank the pathways of a GMT file."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError, name_some
from pairgwas.inputs.set_files import read_gmt
from pairgwas.sets.layout import load_layouts
from pairgwas.sets.pathways import listed_genes, rank_pathways, snps_of_genes
from pairgwas.sets.ranking import TESTS


def main(job: Job) -> None:
    path = job.file("pathways")
    pathways = read_gmt(path)
    listed = listed_genes(pathways)[["pathway", "gene"]]
    unmatched = listed[~listed["gene"].isin(tables.load(job.input.loci)["gene"])]
    if len(unmatched) == len(listed):
        examples = name_some(unmatched["gene"], 4)
        raise InputError(f"{path}: none of its genes ({examples}) is a symbol in refFlat")
    layouts = load_layouts(job.input.layout, job.input.snps, ["snp", *TESTS])
    in_genes = (snps_of_genes(layout, snps) for _, layout, snps in layouts)
    ranked = rank_pathways(pathways, in_genes, tables.load(job.input.segments))
    tables.save(job.output.ranked, ranked)
    tables.write_tsv(job.output.unmatched, unmatched)
    tables.write_tsv(job.output.table, ranked)


run(main)
