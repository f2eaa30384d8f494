"""Lay the studies' SNPs side by side, each counted for the same allele."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.haplotypes.scores import SUMS, Scores
from pairgwas.pooling.shared_files import SharedStudy
from pairgwas.store.sites import chromosome_of, position_of

_BASES = pd.Index(list("ACGT"))  # a base's complement is 3 less its place
_MOST_ON_OTHER_STRAND = 0.001


@dataclass(frozen=True)
class Aligned:
    """snps: by site. The arrays are (SNPs, studies), with NaN or 0 where a study has no test.

    signs: 1 where a study's effect allele is the pool's, and -1 where it is the other.
    counts: per study, its SNPs `on_other_strand`, and those `left_out` for their alleles.
    """

    snps: pd.DataFrame
    scores: Scores
    n_informative: np.ndarray
    signs: np.ndarray
    counts: pd.DataFrame


def _codes(snps: pd.DataFrame) -> np.ndarray:
    """(effect or other, SNPs)."""
    return np.array([_BASES.get_indexer(snps[name]) for name in ("effect_allele", "other_allele")])


def _signs(own: np.ndarray, pooled: np.ndarray, is_shared: np.ndarray) -> tuple[np.ndarray, int]:
    """0 where the alleles cannot be matched; and how many matched only on the other strand.

    If some are on the other strand, those that read the same on both cannot be trusted.
    """

    def match(alleles: np.ndarray) -> np.ndarray:
        return (alleles == pooled).all(axis=0) * 1 - (alleles[::-1] == pooled).all(axis=0)

    direct, is_symmetric = match(own), own.sum(axis=0) == 3
    flipped = match(3 - own) * (direct == 0)
    signs, n_flipped = direct + flipped, int(np.count_nonzero(flipped))
    if n_flipped > _MOST_ON_OTHER_STRAND * np.count_nonzero(is_shared & ~is_symmetric):
        signs[is_symmetric & is_shared] = 0
    return signs, n_flipped


def _description(studies: Sequence[SharedStudy]) -> pd.DataFrame:
    """Each site as the first study that has it gives it; an rs number goes before other names."""
    listed = pd.concat(own.snps.assign(first=i) for i, own in enumerate(studies))
    snps = listed[~listed.index.duplicated()].sort_index()
    rs_numbers = listed["snp"][listed["snp"].str.fullmatch(r"rs\d+")]
    names = rs_numbers[~rs_numbers.index.duplicated()].reindex(snps.index).fillna(snps["snp"])
    return snps[["effect_allele", "other_allele", "ref_allele", "first"]].assign(snp=names)


def align(studies: Sequence[SharedStudy]) -> Aligned:
    snps = _description(studies)
    alleles, shape, counts = _codes(snps), (len(snps), len(studies)), []
    sums, signs = np.full((len(SUMS), *shape), np.nan), np.zeros(shape, np.int8)
    n_informative, copies = np.zeros(shape, np.int64), np.zeros(len(snps))
    for i, study in enumerate(studies):
        rows = snps.index.get_indexer(study.snps.index)
        is_shared = snps["first"].to_numpy()[rows] != i
        own, n_flipped = _signs(_codes(study.snps), alleles[:, rows], is_shared)
        counts.append({"on_other_strand": n_flipped, "left_out": np.count_nonzero(own == 0)})
        rows, used, own = rows[own != 0], study.snps[own != 0], own[own != 0]
        signs[rows, i], sums[:, rows, i] = own, used[SUMS].to_numpy().T
        n_informative[rows, i] = used["n_informative"]
        copies[rows] += study.n_pairs * np.where(own > 0, used["maf"], 1 - used["maf"])
    n_pairs = (signs != 0) @ np.array([study.n_pairs for study in studies])
    frequency = copies / n_pairs
    # As in one study, the effect allele is the minor one; at a tie, the first in the alphabet.
    is_turned = np.where(frequency == 0.5, alleles[0] > alleles[1], frequency > 0.5)
    signs[is_turned] *= -1
    sums[0] *= signs
    effect, other = snps["effect_allele"], snps["other_allele"]
    snps = snps.drop(columns="first").assign(
        chrom=chromosome_of(snps.index),
        pos=position_of(snps.index),
        effect_allele=effect.mask(is_turned, other),
        other_allele=other.mask(is_turned, effect),
        maf=np.minimum(frequency, 1 - frequency),
        n=n_pairs,
    )
    return Aligned(snps, Scores(*sums), n_informative, signs, pd.DataFrame(counts))
