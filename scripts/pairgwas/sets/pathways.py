"""Rank pathways."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pairgwas.sets.ranking import TESTS, rank_sets


def rank_pathways(
    pathways: Mapping[str, Sequence[str]],
    loci: pd.DataFrame,
    members: pd.DataFrame,
    segments: pd.DataFrame,
    snps: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ranked pathways, and their symbols that refFlat's autosomes lack (pathway, gene).

    A pathway has the SNPs and the segments of its genes, each SNP once.
    """
    sets = pd.DataFrame({"pathway": list(pathways), "n_listed": list(map(len, pathways.values()))})
    listed = pd.DataFrame(
        [(i, gene) for i, genes in enumerate(pathways.values()) for gene in genes],
        columns=["set", "gene"],
    )
    links = listed.merge(loci[["gene"]].reset_index(names="locus"), on="gene")
    own = links.merge(members[["set", "snp"]].rename(columns={"set": "locus"}), on="locus")
    own_segments = links.merge(segments.rename(columns={"set": "locus"}), on="locus")
    sets["n_genes"] = np.bincount(own.drop_duplicates(["set", "gene"])["set"], minlength=len(sets))
    by_p = snps.filter(TESTS).min(axis=1).to_numpy()[own["snp"]].argsort(kind="stable")
    sets["lead_gene"] = own.iloc[by_p].groupby("set")["gene"].first()
    unmatched = listed[~listed["gene"].isin(loci["gene"])]
    unmatched = unmatched.assign(set=sets["pathway"].array.take(unmatched["set"].to_numpy()))
    ranked = rank_sets(sets, own.drop_duplicates(["set", "snp"]), own_segments, snps)
    return ranked, unmatched.rename(columns={"set": "pathway"})
