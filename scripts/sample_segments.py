"""Run the chains for one shard of the genes' segments."""

import pandas as pd

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically, read_json
from pairgwas.base.shards import consecutive_share
from pairgwas.cohort.counts import COUNT_COLUMNS
from pairgwas.model.mcmc import Chains
from pairgwas.model.priors import PUBLISHED_FIT_COLUMNS, Priors, StudyPriors
from pairgwas.sets.layout import Layout
from pairgwas.sets.sampling import sample_segments


def main(job: Job) -> None:
    tau = read_json(job.input.calibration)["tau"]
    study = StudyPriors(Priors(**job.params.priors), tau, job.params.published_risk)
    layout = Layout.load(job.input.layout)
    own = consecutive_share(layout.segments["n_snps"].to_numpy(), *job.shard)
    members = layout.members[layout.members["segment"].between(own.start, own.stop - 1)]
    batches = tables.batches(
        job.input.snps, ["chrom", "pos", *COUNT_COLUMNS, *PUBLISHED_FIT_COLUMNS]
    )
    snps = pd.concat(batch[batch.index.isin(members["snp"])] for batch in batches)
    by_member, by_segment = sample_segments(
        members, snps, study, Chains(**job.params.chains), job.params.seed
    )
    with atomically(job.output[0]) as folder:
        tables.save(folder / "members.parquet", by_member)
        tables.save(folder / "segments.parquet", by_segment)


run(main)
