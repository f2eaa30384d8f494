"""Estimate and test each SNP under both models, and calibrate the p-values."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import write_json
from pairgwas.cohort.counts import COUNT_COLUMNS
from pairgwas.model.calibration import MIN_SNPS_FOR_TAU
from pairgwas.model.mle import Penalty
from pairgwas.model.snp_table import calibrate, fit_both_models


def main(job: Job) -> None:
    penalty, risk = Penalty(**job.params.penalty), job.params.published_risk
    counts = tables.batches([job.input.snps], COUNT_COLUMNS)
    tables.save(job.output.fits, (fit_both_models(snps, penalty, risk) for snps in counts))
    needed = ["loh_guarded_lrt", "loh_information", "published_lrt_p"]
    tests, tau = calibrate(tables.load(job.output.fits, needed))
    tables.save(job.output.tests, tests)
    write_json(job.output.calibration, {"tau": tau, "estimated": len(tests) >= MIN_SNPS_FOR_TAU})


run(main)
