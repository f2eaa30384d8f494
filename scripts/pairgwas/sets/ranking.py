"""Rank sets of SNPs: genes, pathways, domains and trees."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.cohort.outputs import SNPS
from pairgwas.model.multiple_testing import benjamini_hochberg, simes
from pairgwas.sets.layout import Layout
from pairgwas.sets.outputs import LOG_ODDS, SCORES, TESTS
from pairgwas.study.study import Study
from pairgwas.tables.declare import Table
from pairgwas.tables.parquet import rows_of
from pairgwas.tables.tsv import as_printed

SIGNIFICANT_Q = 0.05
SUPPORTING_P = 0.01


@dataclass(frozen=True)
class Tests:
    """Those of outputs.TESTS that a study has."""

    names: list[str]

    @property
    def tables(self) -> list[Table]:
        return [SNPS, *(TESTS[name] for name in self.names)]

    def best_p(self, snps: pd.DataFrame) -> pd.Series:
        return snps[self.names].min(axis=1)


def tests_of(study: Study) -> Tests:
    return Tests([name for name, table in TESTS.items() if table in study])


def _printed(table: pd.DataFrame) -> pd.DataFrame:
    """What is worked out from a ranking must follow from the numbers that users see in it."""
    floats = table.select_dtypes("float")
    return table.assign(**{name: as_printed(column.to_numpy()) for name, column in floats.items()})


def combine_tests(
    sets: pd.DataFrame, members: pd.DataFrame, snps: pd.DataFrame, tests: Tests
) -> pd.DataFrame:
    """The sets that hold a SNP, with `p_value`: Simes over the SNPs of each test."""
    owner, snp = rows_of(sets.index, members["set"]), rows_of(snps.index, members["site"])
    p_values = {test: snps[test].to_numpy()[snp] for test in tests.names}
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


def with_posteriors(tested: pd.DataFrame, segments: pd.DataFrame) -> pd.DataFrame:
    """Add each posterior's maximum over a set's rows of `segments`, which each count n_segments."""
    by_set = segments.groupby("set")
    n_segments = by_set["n_segments"].sum().reindex(tested.index, fill_value=0)
    return tested.assign(n_segments=n_segments).join(_printed(by_set[SCORES + LOG_ODDS].max()))


def score_sets(layout: Layout, snps: pd.DataFrame, tests: Tests) -> pd.DataFrame:
    tested = combine_tests(layout.sets, layout.members, snps, tests)
    return with_posteriors(tested, layout.segments.assign(n_segments=1))


def rank(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """All the tested sets of a study, best first, with their q-values."""
    sets = pd.concat(parts, ignore_index=True)
    sets["q_value"] = as_printed(benjamini_hochberg(sets["p_value"].to_numpy()))
    return sets.iloc[np.lexsort((-sets["n_supporting"], sets["p_value"]))]


def best_by(ranked: pd.DataFrame, score: str) -> pd.DataFrame:
    """The scored sets, best first by a p-value or a posterior.

    Posteriors that agree to three places are ordered by their exact log odds.
    """
    scored = ranked[ranked[score].notna()]
    if score not in SCORES:
        return scored.sort_values(score, kind="stable")
    return scored.iloc[np.lexsort((-scored[f"{score}_log_odds"], -scored[score].round(3)))]
