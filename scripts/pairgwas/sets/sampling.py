"""Run both models' chains over segments."""

import numpy as np
import pandas as pd

from pairgwas.base.fast_math import stream_key
from pairgwas.model.likelihood import MODELS
from pairgwas.model.mcmc import Chains, sample_sets
from pairgwas.model.priors import StudyPriors


def sample_segments(
    members: pd.DataFrame, snps: pd.DataFrame, study: StudyPriors, chains: Chains, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The members with their posteriors, and one row per segment with P(G) and its diagnostics.

    `snps` has chrom, pos and what StudyPriors.problem needs. Random streams
    are named after the SNPs' places, so the same SNPs get the same numbers in any shard.
    """
    members = members.reset_index(drop=True)
    own = snps.iloc[members["snp"]]
    numbers, first, sizes = np.unique(members["segment"], return_index=True, return_counts=True)
    places = list(zip(own["chrom"].tolist(), own["pos"].tolist(), strict=True))
    by_member, by_segment = [members[["segment", "snp"]]], [pd.DataFrame({"segment": numbers})]
    for model in MODELS:
        snp_keys = np.array([stream_key(seed, model, *place) for place in places], np.uint64)
        set_keys = np.array(
            [stream_key(seed, model, places[i : i + n]) for i, n in zip(first, sizes, strict=True)],
            np.uint64,
        )
        in_multi = members["unlinked"].to_numpy() if model == "loh" else None
        problem = study.problem(own, model)
        sampled = sample_sets(problem, study.priors, chains, sizes, snp_keys, set_keys, in_multi)
        single = sampled.single.rename(columns={"posterior": "posterior_single"})
        by_member.append(single.add_prefix(f"{model}_"))
        by_member.append(sampled.multi["posterior"].rename(f"{model}_posterior_multi"))
        sets = sampled.sets.rename(columns={"posterior": "multi"})
        by_segment.append(sets.add_prefix(f"{model}_"))
    return pd.concat(by_member, axis=1), pd.concat(by_segment, axis=1)
