"""The tables of SNPs and of segments, as users get them."""

import pandas as pd
from scipy.special import expit

from pairgwas.model.exact import single_log_odds
from pairgwas.model.likelihood import MODELS
from pairgwas.model.priors import Priors
from pairgwas.sets.segments import snp_names

_SEGMENT_COLUMNS = ["gene", "chrom", "start", "end"]
MEMBER_COLUMNS = [*_SEGMENT_COLUMNS, "snp", *(f"{model}_posterior_multi" for model in MODELS)]
SINGLE_COLUMNS = [
    f"{model}_{name}"
    for model in MODELS
    for name in ("posterior_single", "R_q025", "R_median", "R_q975")
]


def snp_table(snps: pd.DataFrame, members: pd.DataFrame, priors: Priors) -> pd.DataFrame:
    """Add the single-marker results of member_table; where no chain ran, the exact posterior."""
    singles = members.drop_duplicates("number").set_index("number").reindex(snps.index)
    table = snps.drop(columns=["row", "flip"]).join(singles[SINGLE_COLUMNS])
    for model in MODELS:
        name, log_bf = f"{model}_posterior_single", snps[f"{model}_log_bf"]
        exact = pd.Series(expit(single_log_odds(log_bf.to_numpy(), priors)), snps.index)
        table[name] = table[name].fillna(exact)
    return table


def segment_table(
    loci: pd.DataFrame, segments: pd.DataFrame, members: pd.DataFrame, names: pd.Series
) -> pd.DataFrame:
    unlinked = members[members["unlinked"]]
    table = segments.drop(columns="set").assign(
        snps=snp_names(members["segment"], members["snp"], names),
        loh_snps=snp_names(unlinked["segment"], unlinked["snp"], names),
    )
    table.insert(0, "gene", loci["gene"].array.take(segments["set"].to_numpy()))
    return table


def member_table(segments: pd.DataFrame, members: pd.DataFrame, snps: pd.DataFrame) -> pd.DataFrame:
    """MEMBER_COLUMNS, SINGLE_COLUMNS, and each SNP's `number` in the study.

    P(H) within the segment is missing under `loh` for the SNPs that were thinned away.
    """
    named = snps["snp"].iloc[members["snp"]]
    bounds = segments[_SEGMENT_COLUMNS].iloc[members["segment"]].set_axis(members.index)
    table = members.assign(snp=named.array, number=named.index).join(bounds)
    return table.reindex(columns=[*MEMBER_COLUMNS, *SINGLE_COLUMNS, "number"])
