"""Judge each gene score against a list of known genes."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.evaluation.benchmark import run_benchmark, top_genes
from pairgwas.inputs.gene_lists import read_gene_list


def main(job: Job) -> None:
    listed = top_genes(read_gene_list(job.input.known_genes), **job.params.settings)
    found = run_benchmark(tables.load(job.input.genes), listed, tables.load(job.input.loci)["gene"])
    tables.write_tsv(job.output.listed, found.listed)
    tables.write_tsv(job.output.unmatched, found.listed.query("status == 'unmatched'")[["gene"]])
    tables.write_tsv(job.output.roc, found.roc)
    tables.write_tsv(job.output.auc, found.auc)


run(main)
