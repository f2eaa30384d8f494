"""Run the chains for one shard of the genes' segments."""

from job import Job, run
from pairgwas.model.mcmc import Chains
from pairgwas.model.priors import Priors
from pairgwas.sets.sampling import sample_segments
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    priors, chains = Priors(**job.params.priors), Chains(**job.params.chains)
    return sample_segments(job.study, priors, job.params.published_risk, chains, job.params.seed)


if __name__ == "__main__":
    run(main)
