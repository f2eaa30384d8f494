"""The tables of SNPs and of segments, as users get them."""

import pandas as pd
from scipy.special import expit

from pairgwas.model.exact import single_log_odds
from pairgwas.model.likelihood import MODELS
from pairgwas.model.priors import Priors
from pairgwas.sets.segments import snp_names

_SINGLE_COLUMNS = [
    f"{model}_{name}"
    for model in MODELS
    for name in ("posterior_single", "R_q025", "R_median", "R_q975")
]


def sampled_singles(members: pd.DataFrame) -> pd.DataFrame:
    """The chains' single-marker results, once per SNP; no rows if no chain ran."""
    singles = members.reindex(columns=["snp", *_SINGLE_COLUMNS])
    return singles.dropna().drop_duplicates("snp").sort_values("snp")


def snp_table(snps: pd.DataFrame, sampled: pd.DataFrame, priors: Priors) -> pd.DataFrame:
    """Add the single-marker posteriors: the chains' where they ran, and exact ones elsewhere."""
    singles = sampled.reindex(snps.index)
    for model in MODELS:
        name, log_bf = f"{model}_posterior_single", snps[f"{model}_log_bf"]
        exact = pd.Series(expit(single_log_odds(log_bf.to_numpy(), priors)), snps.index)
        singles[name] = singles[name].fillna(exact)
    return snps.drop(columns=["row", "flip"]).join(singles)


def segment_table(
    loci: pd.DataFrame, segments: pd.DataFrame, members: pd.DataFrame, names: pd.Series
) -> pd.DataFrame:
    unlinked = members[members["unlinked"]]
    table = segments.drop(columns="set").assign(
        snps=snp_names(members["segment"], members["snp"], names),
        loh_snps=snp_names(unlinked["segment"], unlinked["snp"], names),
    )
    table.insert(0, "gene", loci["gene"].array.take(segments["set"].to_numpy()))
    table.insert(1, "segment", table.index + 1)
    return table


def member_table(loci: pd.DataFrame, members: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """Each SNP's P(H) within its segment. Under `loh` it is missing for SNPs thinned away."""
    columns = {
        "gene": loci["gene"].array.take(members["set"].to_numpy()),
        "segment": members["segment"] + 1,
        "snp": names.array.take(members["snp"].to_numpy()),
    }
    return pd.DataFrame(columns).join(members[[f"{model}_posterior_multi" for model in MODELS]])
