"""Both models' estimates, tests and Bayes factors for a table of SNPs."""

import numpy as np
import pandas as pd

from pairgwas.cohort.counts import COUNT_COLUMNS
from pairgwas.model import calibration
from pairgwas.model.likelihood import RISKS
from pairgwas.model.mle import Penalty, fit_mle
from pairgwas.model.multiple_testing import benjamini_hochberg, bonferroni


def fit_both_models(snps: pd.DataFrame, penalty: Penalty, published_risk: str) -> pd.DataFrame:
    """Columns such as loh_R and published_lrt, and published_dominant_R for each kind of risk."""
    counts = snps[COUNT_COLUMNS].to_numpy()
    loh = fit_mle(counts, "loh", penalty=penalty)
    loh["guarded_lrt"], loh["information"] = calibration.guard_against_errors(
        counts, loh["lrt"].to_numpy()
    )
    published = fit_mle(counts, "published", published_risk, penalty)
    parts = [loh.add_prefix("loh_"), published.add_prefix("published_")]
    for risk in RISKS:
        is_fitted = risk == published_risk
        fits = published if is_fitted else fit_mle(counts, "published", risk, penalty, False)
        parts.append(fits[["R", "lrt", "lrt_p"]].add_prefix(f"published_{risk}_"))
    return pd.concat(parts, axis=1)


def calibrate(fits: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Each model's p-value with its adjustments over all the study's SNPs, and tau."""
    statistic, information = fits["loh_guarded_lrt"].to_numpy(), fits["loh_information"].to_numpy()
    tau = calibration.estimate_tau(statistic, information)
    p_values = {
        "loh": calibration.calibrated_p(statistic, information, tau),
        "published": fits["published_lrt_p"].to_numpy(),
    }
    columns: dict[str, np.ndarray] = {}
    for model, p in p_values.items():
        columns[f"{model}_p"] = p
        columns[f"{model}_q"] = benjamini_hochberg(p)
        columns[f"{model}_bonferroni"] = bonferroni(p)
    return pd.DataFrame(columns, copy=False), tau
