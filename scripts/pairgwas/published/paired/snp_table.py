"""Both models' estimates, tests and Bayes factors; missing for SNPs with too few calls."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import pandas as pd

from pairgwas.core.p_values import benjamini_hochberg, bonferroni
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.published.paired import calibration
from pairgwas.published.paired.exact import log_bayes_factors
from pairgwas.published.paired.likelihood import RISKS
from pairgwas.published.paired.mle import Penalty, fit_mle
from pairgwas.published.paired.outputs import EVIDENCE, FITS, LOH_CALIBRATION, MODEL_TESTS, MODELS
from pairgwas.published.paired.priors import PUBLISHED_FIT_COLUMNS, Priors, StudyPriors
from pairgwas.qc.coverage import modelled
from pairgwas.qc.outputs import COUNT_COLUMNS, SNPS

_BATCHES_AT_ONCE = 4
_CALIBRATED_FROM = ["loh_guarded_lrt", "loh_information", "published_lrt_p"]


def _fit_both_models(snps: pd.DataFrame, penalty: Penalty, published_risk: str) -> pd.DataFrame:
    counts = snps[COUNT_COLUMNS].to_numpy()
    loh = fit_mle(counts, "loh", penalty=penalty)
    guarded = calibration.guard_against_errors(counts, loh["lrt"].to_numpy())
    loh["guarded_lrt"], loh["information"] = guarded
    published = fit_mle(counts, "published", published_risk, penalty)
    parts = [loh.add_prefix("loh_"), published.add_prefix("published_")]
    for risk in RISKS:
        is_fitted = risk == published_risk
        fits = published if is_fitted else fit_mle(counts, "published", risk, penalty, False)
        parts.append(fits[["R", "lrt", "lrt_p"]].add_prefix(f"published_{risk}_"))
    return pd.concat(parts, axis=1).set_axis(snps.index)


def _by_counts(
    work: Callable[[pd.DataFrame], pd.DataFrame], batches: Iterator[pd.DataFrame]
) -> Iterator[tuple[pd.Index, pd.DataFrame]]:
    """Runs of sites, each with the results of its modelled SNPs.

    SNPs that have the same counts share the work. In a cohort of 100, that halves it.
    """
    while several := list(islice(batches, _BATCHES_AT_ONCE)):
        snps = pd.concat(several)
        fitted = modelled(snps)
        tables = fitted.groupby(COUNT_COLUMNS, sort=False).ngroup()
        results = work(fitted[~tables.duplicated()])
        yield snps.index, results.take(tables).set_axis(fitted.index)


def fit_snps(study: Study, penalty: Penalty, published_risk: str) -> Parts:
    """Estimate and test each SNP, and adjust the p-values over the whole study."""
    fit = partial(_fit_both_models, penalty=penalty, published_risk=published_risk)
    summaries = []
    for sites, fits in _by_counts(fit, study.batches(SNPS, [*COUNT_COLUMNS, "no_models"])):
        summaries.append(fits[_CALIBRATED_FROM].copy())
        yield FITS, fits.reindex(sites)
    fits = pd.concat(summaries)
    statistic, information, published_p = (fits[name].to_numpy() for name in _CALIBRATED_FROM)
    tau = calibration.estimate_tau(statistic, information)
    tests = pd.DataFrame(index=fits.index)
    loh_p = calibration.calibrated_p(statistic, information, tau)
    for model, p in (("loh", loh_p), ("published", published_p)):
        tests[f"{model}_p"], tests[f"{model}_q"] = p, benjamini_hochberg(p)
        tests[f"{model}_bonferroni"] = bonferroni(p)
    yield MODEL_TESTS, tests.reindex(study.load(SNPS, []).index)
    is_estimated = len(tests) >= calibration.MIN_SNPS_FOR_TAU
    yield LOH_CALIBRATION, pd.DataFrame({"tau": [tau], "estimated": is_estimated})


def study_priors(study: Study, priors: Priors, published_risk: str) -> StudyPriors:
    return StudyPriors(priors, study.record(LOH_CALIBRATION)["tau"], published_risk)


def weigh_snps(study: Study, priors: Priors, published_risk: str) -> Parts:
    """Each SNP's Bayes factor under both models."""
    of_study = study_priors(study, priors, published_risk)
    columns = [*COUNT_COLUMNS, *PUBLISHED_FIT_COLUMNS, "no_models"]

    def weigh(snps: pd.DataFrame) -> pd.DataFrame:
        factors = {f"{m}_log_bf": log_bayes_factors(of_study.problem(snps, m)) for m in MODELS}
        return pd.DataFrame(factors)

    for sites, factors in _by_counts(weigh, study.snp_batches([SNPS, FITS], columns)):
        yield EVIDENCE, factors.reindex(sites)
