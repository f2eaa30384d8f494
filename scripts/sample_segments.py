"""Run the chains for one shard of the genes' segments."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically, read_json
from pairgwas.base.shards import consecutive_share
from pairgwas.cohort.counts import COUNT_COLUMNS
from pairgwas.model.mcmc import Chains
from pairgwas.model.priors import PUBLISHED_FIT_COLUMNS, Priors, StudyPriors
from pairgwas.sets.layout import load_layouts
from pairgwas.sets.sampling import sample_segments


def main(job: Job) -> None:
    tau = read_json(job.input.calibration)["tau"]
    study = StudyPriors(Priors(**job.params.priors), tau, job.params.published_risk)
    chains, columns = Chains(**job.params.chains), ["pos", *COUNT_COLUMNS, *PUBLISHED_FIT_COLUMNS]
    with atomically(job.output[0]) as folder:
        for chrom, layout, snps in load_layouts(job.input.layout, job.input.snps, columns):
            own = consecutive_share(layout.segments["n_snps"].to_numpy(), *job.shard)
            members = layout.members[layout.members["segment"].between(own.start, own.stop - 1)]
            by_member, by_segment = sample_segments(members, snps, study, chains, job.params.seed)
            tables.save(folder / f"chr{chrom}.members.parquet", by_member)
            tables.save(folder / f"chr{chrom}.segments.parquet", by_segment)


run(main)
