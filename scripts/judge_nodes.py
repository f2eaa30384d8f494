"""Set the permutation thresholds over all chromosomes, and list the hits."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.forest.association import judge
from pairgwas.forest.storage import INTERNAL_COLUMNS, chromosome_files
from pairgwas.forest.trees import snps_beneath


def main(job: Job) -> None:
    nodes = tables.load_all(chromosome_files(job.input.forest, "nodes.parquet"))
    tests = tables.load_all(chromosome_files(job.input.tests, "tests.parquet"))
    least = tables.load_all(chromosome_files(job.input.tests, "least.parquet"))
    least = least.groupby(["layer", "phenotype"])["p"].min().unstack()
    judged, thresholds = judge(nodes.join(tests), least, job.params.alpha)
    tables.save(job.output.verdicts, judged.drop(columns=nodes.columns))
    hits = judged[judged["significant"]].drop(columns=INTERNAL_COLUMNS)
    hits = hits.assign(snps=snps_beneath(judged, hits)).sort_values("p_value", kind="stable")
    tables.save(job.output.summary, hits)
    tables.write_tsv(job.output.thresholds, thresholds)
    tables.write_tsv(job.output.hits, hits)


run(main)
