"""Rank sets of SNPs: genes, pathways, domains and trees."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.association.sets.layout import Layout
from pairgwas.association.sets.outputs import LOG_ODDS, SCORES, SIGNAL_LEADS, TESTS
from pairgwas.core.p_values import simes
from pairgwas.core.tables.declare import Table
from pairgwas.core.tables.numbers import as_printed
from pairgwas.core.tables.parquet import rows_of
from pairgwas.io.study import Study
from pairgwas.qc.outputs import SNPS

SIGNIFICANT_Q = 0.05
SUPPORTING_P = 0.01
REACH = 1_000_000  # SNPs this close are one signal until the patients show otherwise
LONG_REACH = 10_000_000  # one signal's proxies can lie this far from it, as in the MHC
_FURTHER_SIGNAL = 0.75


@dataclass(frozen=True)
class Tests:
    """The tests that a study ran: the LOH model, and the haplotype test unless `phase: none`."""

    names: list[str]

    @property
    def tables(self) -> list[Table]:
        return [SNPS, *(TESTS[name] for name in self.names)]

    @property
    def ranking(self) -> str:
        """The test that results rest on. A SNP's own calls are the last resort."""
        return "retention_p" if "retention_p" in self.names else "loh_p"

    def precedence(self, snps: pd.DataFrame) -> pd.Series:
        """A sort key with the lead SNP first. Untested SNPs come last, by their LOH p-value."""
        return snps[self.ranking].fillna(2 + snps["loh_p"].fillna(1) if "loh_p" in snps else 3)


def tests_of(study: Study) -> Tests:
    return Tests([name for name, table in TESTS.items() if table in study])


def ranking_p(study: Study, *columns: str) -> pd.DataFrame:
    """These columns of all kept SNPs, with the p-value of the test that ranks them as `p`."""
    tests = tests_of(study)
    return study.snps(tests.tables, [*columns, tests.ranking]).rename(columns={tests.ranking: "p"})


def _printed(table: pd.DataFrame) -> pd.DataFrame:
    """What is worked out from a ranking must follow from the numbers that users see in it."""
    floats = table.select_dtypes("float")
    return table.assign(**{name: as_printed(column.to_numpy()) for name, column in floats.items()})


def combine_tests(
    sets: pd.DataFrame, members: pd.DataFrame, snps: pd.DataFrame, tests: Tests
) -> pd.DataFrame:
    """The sets that hold a SNP, each with Simes' p-value over its SNPs for each test.

    `p_value` is that of the ranking test, or 1 where it tested none of the set's SNPs.
    """
    owner, snp = rows_of(sets.index, members["set"]), rows_of(snps.index, members["site"])
    precedence = tests.precedence(snps).to_numpy()[snp]
    in_order = np.lexsort((precedence, owner))
    occupied, first = np.unique(owner[in_order], return_index=True)
    combined = {t: simes(snps[t].to_numpy()[snp], owner, len(sets))[occupied] for t in tests.names}
    tested = sets.iloc[occupied].assign(
        n_snps=np.bincount(owner)[occupied],
        lead_snp=snps["snp"].array.take(snp[in_order[first]]),
        lead_site=snps.index[snp[in_order[first]]],
        n_supporting=np.bincount(owner[precedence < SUPPORTING_P], minlength=len(sets))[occupied],
        p_value=np.nan_to_num(combined[tests.ranking], nan=1),
        **combined,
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


def starts_a_signal(lead_sites: np.ndarray) -> np.ndarray:
    """Clump the ranked sets: each starts a signal unless a better one does within LONG_REACH."""
    starts, left = np.zeros(len(lead_sites), bool), np.arange(len(lead_sites))
    while len(left):
        starts[left[0]] = True
        left = left[np.abs(lead_sites[left] - lead_sites[left[0]]) > LONG_REACH]
    return starts


def discoveries(n_signals: np.ndarray) -> np.ndarray:
    """What so many signals count for in Benjamini and Hochberg's rule.

    A signal can also pass between genes, or be reported twice. Counting in full would spend the
    whole rate on the genes, and leave nothing for those.
    """
    return 1 + _FURTHER_SIGNAL * (n_signals - 1)


def rank(parts: Iterable[pd.DataFrame], tests: Tests) -> pd.DataFrame:
    """All the sets of a study, best first, with their q-values. Those with no test come last.

    The q-values are Benjamini and Hochberg's, but the sets that can share a signal are one
    discovery. Were each to count, a few true signals would let false ones pass.
    """
    sets = pd.concat(parts, ignore_index=True)
    untested = sets[tests.ranking].isna()
    sets = sets.iloc[np.lexsort((-sets["n_supporting"], sets["p_value"], untested))]
    tested = sets[sets[tests.ranking].notna()]
    n_signals = starts_a_signal(tested["lead_site"].to_numpy()).cumsum()
    rates = (tested["p_value"] * len(tested) / discoveries(n_signals)).clip(upper=1)[::-1].cummin()
    return sets.assign(q_value=as_printed(rates.reindex(sets.index, fill_value=1).to_numpy()))


def rank_by_p(loci: pd.DataFrame, members: pd.DataFrame, snps: pd.DataFrame) -> pd.DataFrame:
    """The genes of a stratum's level or of a pool, each with its `set` in the index of `loci`."""
    tests, snps = Tests(["retention_p"]), snps.rename(columns={"p": "retention_p"})
    return rank([combine_tests(loci, members, snps, tests).reset_index(names="set")], tests)


def held_to_signals(study: Study, ranked: pd.DataFrame) -> pd.DataFrame:
    """Ranked places of the genome, of which only those at a signal stay significant.

    Each table of them would otherwise be a further chance of a false finding. Elsewhere, a q-value
    is at least the lead SNP's p-value times the number of SNPs, and so is 0.05 or more unless that
    SNP is a signal's far proxy.
    """
    p, leads = ranking_p(study)["p"], ranked["lead_site"].to_numpy()
    least = as_printed(np.fmin(p.to_numpy()[rows_of(p.index, ranked["lead_site"])] * p.count(), 1))
    for signal in study.load(SIGNAL_LEADS).index:
        least = np.where(np.abs(leads - signal) <= REACH, 0, least)
    return ranked.assign(q_value=np.maximum(ranked["q_value"], least))


def best_by(ranked: pd.DataFrame, score: str) -> pd.DataFrame:
    """The scored sets, best first by a p-value or a posterior.

    Posteriors that agree to three places are ordered by their exact log odds.
    """
    scored = ranked[ranked[score].notna()]
    if score not in SCORES:
        return scored.sort_values(score, kind="stable")
    return scored.iloc[np.lexsort((-scored[f"{score}_log_odds"], -scored[score].round(3)))]
