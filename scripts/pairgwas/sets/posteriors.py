"""Each segment's posteriors, by either engine."""

import numpy as np
import pandas as pd
from scipy.special import expit

from pairgwas.model import exact
from pairgwas.model.likelihood import MODELS
from pairgwas.model.priors import Priors
from pairgwas.sets.layout import Layout

SCORES = [f"{model}_{kind}" for model in MODELS for kind in ("single", "multi")]
EVIDENCE = [f"{model}_log_bf" for model in MODELS]
CHAIN_COLUMNS = [f"{model}_{name}" for model in MODELS for name in ("rhat", "ess", "distance")]


def _modelled(members: pd.DataFrame, model: str) -> pd.DataFrame:
    return members[members["unlinked"] if model == "loh" else members["segment"] >= 0]


def exact_posteriors(
    layout: Layout, evidence: pd.DataFrame, priors: Priors
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The segments with SCORES and their log odds, and the members with P(H) in their segment.

    `evidence` has each model's log_bf for every SNP. `*_single` is the mean P(H) of the segment's
    SNPs taken alone, and `*_multi` is P(G).
    """
    segments, members = layout.segments.copy(), layout.members.copy()
    for model in MODELS:
        own = _modelled(members, model)
        segment = own["segment"].to_numpy()
        log_bf = evidence[f"{model}_log_bf"].to_numpy()[own["snp"]]
        single = exact.single_log_odds(log_bf, priors)
        yes, no = (np.bincount(segment, expit(sign * single), len(segments)) for sign in (1, -1))
        multi = exact.set_log_odds(log_bf, segment, len(segments), priors)
        segments[f"{model}_single"], segments[f"{model}_multi"] = yes / (yes + no), expit(multi)
        segments[f"{model}_single_log_odds"] = np.log(yes + 1e-300) - np.log(no + 1e-300)
        segments[f"{model}_multi_log_odds"] = multi
        in_segment = exact.multi_posterior(log_bf, expit(multi)[segment], priors)
        members[f"{model}_posterior_multi"] = pd.Series(in_segment, own.index)
    return segments.assign(**dict.fromkeys(CHAIN_COLUMNS, np.nan)), members


def with_chains(
    segments: pd.DataFrame, members: pd.DataFrame, by_segment: pd.DataFrame, by_member: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Replace exact posteriors by the chains'; `distance` is how far P(G) moved."""
    segments, by_segment = segments.copy(), by_segment.set_index("segment")
    members = members.drop(columns=[f"{model}_posterior_multi" for model in MODELS])
    members = members.merge(by_member, how="left", on=["segment", "snp"])
    for model in MODELS:
        sampled = by_segment[f"{model}_multi"]
        segments[f"{model}_distance"] = (sampled - segments[f"{model}_multi"]).abs()
        for column in ("multi", "rhat", "ess"):
            segments[f"{model}_{column}"] = by_segment[f"{model}_{column}"]
        singles = _modelled(members, model).groupby("segment")[f"{model}_posterior_single"]
        segments[f"{model}_single"] = singles.mean()
    return segments, members
