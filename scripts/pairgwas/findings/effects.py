"""Say of SNPs and genes which allele is favored and how much, and what could have been found.

A table of SNPs here is indexed by site, and has snp, chrom, pos, effect_allele, other_allele,
n_informative, p, scores.SUMS, and the odds for the effect allele with their interval.
"""

import numpy as np
import pandas as pd

from pairgwas.haplotypes.scores import Scores
from pairgwas.model.p_values import benjamini_hochberg
from pairgwas.sets.ranking import SIGNIFICANT_Q
from pairgwas.tables.parquet import rows_of

_LEAST_HELD = 0.01  # a weak signal's set can reach into dozens of genes


def snp_level(n_tested: int) -> float:
    """Bonferroni's. A false discovery rate over SNPs would count a signal once for each proxy."""
    return SIGNIFICANT_Q / max(n_tested, 1)


def toward_favored(snps: pd.DataFrame) -> pd.DataFrame:
    """sets.outputs.EFFECT and other_allele, turned so that the odds are 1 or more."""
    turned, effect, other = snps["score"] < 0, snps["effect_allele"], snps["other_allele"]
    return pd.DataFrame(
        {
            "favored_allele": effect.mask(turned, other).where(snps["odds"].notna()),
            "other_allele": other.mask(turned, effect),
            "odds": snps["odds"].mask(turned, 1 / snps["odds"]),
            "odds_low": snps["odds_low"].mask(turned, 1 / snps["odds_high"]),
            "odds_high": snps["odds_high"].mask(turned, 1 / snps["odds_low"]),
            "n_informative": snps["n_informative"],
        }
    )


def gene_levels(genes: pd.DataFrame, n_tested: int) -> pd.Series:
    """The p-value at which each gene would be significant, with the others as they are."""
    is_significant = genes["q_value"] < SIGNIFICANT_Q
    return SIGNIFICANT_Q * (is_significant.sum() + ~is_significant) / max(n_tested, 1)


def detectable_odds(levels: pd.Series, members: pd.DataFrame, snps: pd.DataFrame) -> pd.Series:
    """For each set in `levels`, the least odds at any of its SNPs that would be found."""
    own = snps.iloc[rows_of(snps.index, members["site"])].set_axis(members["set"])
    own = own[own["p"].notna()]
    # Simes' rule asks of a lone SNP the set's level over its number of SNPs.
    level = levels / own.groupby("set").size()
    odds = Scores.of_columns(own).detectable_odds(level.loc[own.index].to_numpy())
    return pd.Series(odds, own.index).groupby("set").min().reindex(levels.index, fill_value=np.inf)


def signal_q_values(expected: np.ndarray) -> np.ndarray:
    """From how many signals as good as each chance would give, over all SNPs or genes.

    It is Benjamini and Hochberg's rate with each signal counted once (Brzyski et al. 2017). Among
    genes, the neighbors of a true one count too, which lets weak ones pass.
    """
    return np.minimum(benjamini_hochberg(expected) / len(expected), 1)


def nearby_genes(loci: pd.DataFrame, lead: int, credible: pd.Series) -> tuple[str | None, float]:
    """A signal's `genes` and `distance`. `credible` is the probability by position."""
    if loci.empty:
        return None, np.nan
    starts, ends = loci["start"].to_numpy()[:, None], loci["end"].to_numpy()[:, None]
    gaps = np.maximum(np.maximum(starts - lead, lead - ends), 0)[:, 0]
    positions = credible.index.to_numpy()
    held = ((starts <= positions) & (positions <= ends)) @ credible.to_numpy(float)
    is_nearest = gaps == gaps.min()
    in_order = np.lexsort((-held, ~is_nearest))
    named = in_order[(is_nearest | (held >= _LEAST_HELD))[in_order]]
    nearest = loci.iloc[named[0]]
    flank = (nearest["end"] - nearest["start"] + 1 - nearest["length"]) // 2
    return ",".join(dict.fromkeys(loci["gene"].iloc[named])), gaps.min() and gaps.min() + flank
