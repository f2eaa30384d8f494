"""Run both models' chains over segments."""

import numpy as np
import pandas as pd

from pairgwas.association.sets.outputs import SAMPLED_MEMBERS, SAMPLED_SEGMENTS, layout_tables
from pairgwas.core.compiled.random_streams import stream_keys
from pairgwas.core.shards import consecutive_share
from pairgwas.core.tables.parquet import beside
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.published.paired.mcmc import Chains, sample_sets
from pairgwas.published.paired.outputs import FITS, MODELS
from pairgwas.published.paired.priors import PUBLISHED_FIT_COLUMNS, Priors, StudyPriors
from pairgwas.published.paired.snp_table import study_priors
from pairgwas.qc.outputs import COUNT_COLUMNS, SNPS


def _sample(
    members: pd.DataFrame, snps: pd.DataFrame, study: StudyPriors, chains: Chains, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The members with their posteriors, and one row per segment with P(G) and its diagnostics.

    Random streams are named after the SNPs' places, so the same SNPs get the same numbers in any
    shard.
    """
    members = members.reset_index(drop=True)
    rows = snps.loc[members["site"]]
    numbers, first, sizes = np.unique(members["segment"], return_index=True, return_counts=True)
    places = list(zip(rows["chrom"].tolist(), rows["pos"].tolist(), strict=True))
    snp_names = [f"{chrom}\t{pos}" for chrom, pos in places]
    set_names = [str(places[i : i + n]) for i, n in zip(first, sizes, strict=True)]
    by_member, by_segment = [members[["segment", "site"]]], [pd.DataFrame({"segment": numbers})]
    for model in MODELS:
        snp_keys, set_keys = (stream_keys((seed, model), names) for names in (snp_names, set_names))
        in_multi = members["unlinked"].to_numpy() if model == "loh" else None
        problem = study.problem(rows, model)
        sampled = sample_sets(problem, study.priors, chains, sizes, snp_keys, set_keys, in_multi)
        single = sampled.single.rename(columns={"posterior": "posterior_single"})
        by_member.append(single.add_prefix(f"{model}_"))
        by_member.append(sampled.multi["posterior"].rename(f"{model}_posterior_multi"))
        of_sets = sampled.sets.rename(columns={"posterior": "multi"})
        by_segment.append(of_sets.add_prefix(f"{model}_"))
    return pd.concat(by_member, axis=1), pd.concat(by_segment, axis=1)


def sample_segments(
    study: Study, priors: Priors, published_risk: str, chains: Chains, seed: int
) -> Parts:
    """This shard's run of the genome's segments."""
    fitted_priors, layout = study_priors(study, priors, published_risk), layout_tables("genes")
    segments = study.load(layout.segments, ["chrom", "segment", "n_snps"])
    share = consecutive_share(segments["n_snps"].to_numpy(), study.shard, study.n_shards)
    for chrom, own in segments.iloc[share].groupby("chrom"):
        members = study.load(layout.members, chrom=chrom)
        members = members[members["segment"].isin(own["segment"])]
        sites = pd.Index(members["site"].unique())
        counts = study.load(SNPS, ["chrom", "pos", *COUNT_COLUMNS], sites=sites)
        snps = beside(counts, study.load(FITS, PUBLISHED_FIT_COLUMNS, sites=sites))
        by_member, by_segment = _sample(members, snps, fitted_priors, chains, seed)
        yield SAMPLED_MEMBERS, by_member.assign(chrom=chrom)
        yield SAMPLED_SEGMENTS, by_segment.assign(chrom=chrom)
