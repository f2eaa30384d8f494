"""Rank sets of SNPs: genes, pathways, domains and trees."""

from collections.abc import Iterable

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


def combine_tests(sets: pd.DataFrame, members: pd.DataFrame, snps: pd.DataFrame) -> pd.DataFrame:
    """The sets that hold a SNP, with `p_value`: Simes over the SNPs of each test in `snps`."""
    owner, snp = members["set"].to_numpy(), members["snp"].to_numpy()
    p_values = {test: snps[test].to_numpy()[snp] for test in TESTS if test in snps}
    best = np.fmin.reduce(list(p_values.values()))
    by_p = np.lexsort((best, owner))
    occupied, first = np.unique(owner[by_p], return_index=True)
    pooled = np.concatenate(list(p_values.values()))
    tested = sets.iloc[occupied].assign(
        n_snps=np.bincount(owner)[occupied],
        lead_snp=snps["snp"].array.take(snp[by_p[first]]),
        n_supporting=np.bincount(owner[best < SUPPORTING_P], minlength=len(sets))[occupied],
        p_value=simes(pooled, np.tile(owner, len(p_values)), len(sets))[occupied],
        **{test: simes(p, owner, len(sets))[occupied] for test, p in p_values.items()},
    )
    return _printed(tested)


def score_sets(
    sets: pd.DataFrame, members: pd.DataFrame, segments: pd.DataFrame, snps: pd.DataFrame
) -> pd.DataFrame:
    """As combine_tests, with each posterior's maximum over the set's segments."""
    scored = combine_tests(sets, members, snps)
    n_segments = np.bincount(segments["set"], minlength=len(sets))[scored.index]
    scored.insert(scored.columns.get_loc("lead_snp"), "n_segments", n_segments)
    return scored.join(_printed(segments.groupby("set")[_POSTERIOR_COLUMNS].max()))


def rank(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """All the tested sets of a study, best first, with their q-values."""
    sets = pd.concat(parts, ignore_index=True)
    q_value = as_printed(benjamini_hochberg(sets["p_value"].to_numpy()))
    sets.insert(sets.columns.get_loc("p_value") + 1, "q_value", q_value)
    return sets.iloc[np.lexsort((-sets["n_supporting"], sets["p_value"]))]


def best_by(ranked: pd.DataFrame, score: str) -> pd.DataFrame:
    """The scored sets, best first by a p-value or a posterior.

    Posteriors that agree to three places are ordered by their exact log odds.
    """
    scored = ranked[ranked[score].notna()]
    if score not in SCORES:
        return scored.sort_values(score, kind="stable")
    return scored.iloc[np.lexsort((-scored[f"{score}_log_odds"], -scored[score].round(3)))]
