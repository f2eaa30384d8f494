"""Compute each SNP's Bayes factor under both models."""

import pandas as pd

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import read_json
from pairgwas.cohort.counts import COUNT_COLUMNS
from pairgwas.model.exact import log_bayes_factors
from pairgwas.model.likelihood import MODELS
from pairgwas.model.priors import PUBLISHED_FIT_COLUMNS, Priors, StudyPriors


def main(job: Job) -> None:
    tau = read_json(job.input.calibration)["tau"]
    study = StudyPriors(Priors(**job.params.priors), tau, job.params.published_risk)

    def weigh(snps: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(
            {f"{m}_log_bf": log_bayes_factors(study.problem(snps, m)) for m in MODELS}
        )

    batches = tables.batches(job.input.snps, COUNT_COLUMNS + PUBLISHED_FIT_COLUMNS)
    tables.save(job.output[0], map(weigh, batches))


run(main)
