"""One SNP in several groups of patients, which are the levels of a stratum or whole studies."""

import numpy as np
import pandas as pd

from pairgwas.haplotypes.scores import Scores


def group_effects(
    scores: Scores, n_informative: np.ndarray, has_intervals: np.ndarray
) -> pd.DataFrame:
    """The odds and p-value of each group, which is missing where no patient is informative."""
    effects = pd.DataFrame(scores.odds() | {"p_value": scores.p})
    effects.loc[~np.broadcast_to(has_intervals, len(effects)), ["odds_low", "odds_high"]] = np.nan
    effects.loc[n_informative == 0] = np.nan
    return effects.assign(n_informative=n_informative.astype(np.int64))


def compare_groups(
    scores: Scores, n_informative: np.ndarray, has_intervals: np.ndarray, without: Scores
) -> pd.DataFrame:
    """The rows of outputs.GROUP_COLUMNS for one SNP. `without` has all others but each group."""
    return group_effects(scores, n_informative, has_intervals).assign(
        p_without=without.p, heterogeneity_p=scores.heterogeneity()[0].item()
    )
