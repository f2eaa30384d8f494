"""Rank pathways. A pathway has the SNPs and the segments of its genes, each SNP once."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from pairgwas.sets.layout import Layout
from pairgwas.sets.ranking import TESTS, rank, score_sets


def listed_genes(pathways: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """set, pathway, gene."""
    rows = [(i, name, gene) for i, name in enumerate(pathways) for gene in pathways[name]]
    return pd.DataFrame(rows, columns=["set", "pathway", "gene"])


def snps_of_genes(layout: Layout, snps: pd.DataFrame) -> pd.DataFrame:
    """One chromosome's SNPs in genes, with `gene` and their `number` in the study."""
    own = snps.iloc[layout.members["snp"]].filter(["snp", *TESTS]).reset_index(names="number")
    return own.assign(gene=layout.sets["gene"].array.take(layout.members["set"].to_numpy()))


def rank_pathways(
    pathways: Mapping[str, Sequence[str]], in_genes: Iterable[pd.DataFrame], segments: pd.DataFrame
) -> pd.DataFrame:
    """`in_genes` comes from snps_of_genes, and `segments` has the posteriors and `gene`."""
    listed = listed_genes(pathways)[["set", "gene"]]
    snps = pd.concat((own[own["gene"].isin(listed["gene"])] for own in in_genes), ignore_index=True)
    snps = snps.iloc[snps.filter(TESTS).min(axis=1).argsort(kind="stable")].reset_index(drop=True)
    members = snps[["gene", "number"]].reset_index(names="snp").merge(listed, on="gene")
    sets = pd.DataFrame({"pathway": list(pathways), "n_listed": list(map(len, pathways.values()))})
    found = members.drop_duplicates(["set", "gene"])
    sets["n_genes"] = np.bincount(found["set"], minlength=len(sets))
    sets["lead_gene"] = found.groupby("set")["gene"].first()
    members = members.drop_duplicates(["set", "number"])
    return rank([score_sets(sets, members, listed.merge(segments, on="gene"), snps)])
