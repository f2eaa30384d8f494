"""Rank sets of SNPs: genes, pathways, domains and trees."""

import numpy as np
import pandas as pd

from pairgwas.base.tables import as_printed
from pairgwas.model.multiple_testing import benjamini_hochberg, simes
from pairgwas.sets.posteriors import SCORES

TESTS = ("loh_p", "retention_p")
SUPPORTING_P = 0.01
_POSTERIOR_COLUMNS = SCORES + [f"{score}_log_odds" for score in SCORES]


def _printed(table: pd.DataFrame) -> pd.DataFrame:
    """What is worked out from a ranking must follow from the numbers that users see in it."""
    floats = table.select_dtypes("float")
    return table.assign(**{name: as_printed(column.to_numpy()) for name, column in floats.items()})


def rank_by_p(sets: pd.DataFrame, members: pd.DataFrame, snps: pd.DataFrame) -> pd.DataFrame:
    """The sets that hold a SNP, best first, indexed by their rows in `sets`.

    `p_value` is Simes over the SNPs of each test that `snps` has.
    """
    owner, snp = members["set"].to_numpy(), members["snp"].to_numpy()
    p_values = {test: snps[test].to_numpy()[snp] for test in TESTS if test in snps}
    best = np.fmin.reduce(list(p_values.values()))
    by_p = np.lexsort((best, owner))
    occupied, first = np.unique(owner[by_p], return_index=True)
    pooled = np.concatenate(list(p_values.values()))
    p_value = simes(pooled, np.tile(owner, len(p_values)), len(sets))[occupied]
    ranked = sets.iloc[occupied].assign(
        n_snps=np.bincount(owner)[occupied],
        lead_snp=snps["snp"].array.take(snp[by_p[first]]),
        n_supporting=np.bincount(owner[best < SUPPORTING_P], minlength=len(sets))[occupied],
        p_value=p_value,
        q_value=benjamini_hochberg(p_value),
        **{test: simes(p, owner, len(sets))[occupied] for test, p in p_values.items()},
    )
    order = {"p_value": True, "n_supporting": False}
    return _printed(ranked).sort_values(list(order), ascending=list(order.values()), kind="stable")


def rank_sets(
    sets: pd.DataFrame, members: pd.DataFrame, segments: pd.DataFrame, snps: pd.DataFrame
) -> pd.DataFrame:
    """As rank_by_p, with each posterior's maximum over the set's segments."""
    ranked = rank_by_p(sets, members, snps)
    n_segments = np.bincount(segments["set"], minlength=len(sets))[ranked.index]
    ranked.insert(ranked.columns.get_loc("lead_snp"), "n_segments", n_segments)
    return ranked.join(_printed(segments.groupby("set")[_POSTERIOR_COLUMNS].max()))


def best_by(ranked: pd.DataFrame, score: str) -> pd.DataFrame:
    """The scored sets, best first by a p-value or a posterior.

    Posteriors that agree to three places are ordered by their exact log odds.
    """
    scored = ranked[ranked[score].notna()]
    if score not in SCORES:
        return scored.sort_values(score, kind="stable")
    return scored.iloc[np.lexsort((-scored[f"{score}_log_odds"], -scored[score].round(3)))]
