"""Describe the sites of any input in one way, and say which cannot be used."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pairgwas.base.genome import autosome_number

Texts: TypeAlias = Sequence[str] | pa.Array

_BASES = pa.array(list("ACGT"))


def _text(values: Texts) -> pa.Array:
    return values if isinstance(values, pa.Array) else pa.array(values, pa.string())


def _flags(mask: pa.Array) -> np.ndarray:
    return mask.to_numpy(zero_copy_only=False)


def describe_sites(
    names: Texts,
    contigs: Texts,
    positions: Sequence[int] | np.ndarray,
    first_alleles: Texts,
    second_alleles: Texts,
    failed: Sequence[bool] | None = None,
) -> pd.DataFrame:
    """One row per site: snp, chrom (0 off the autosomes), pos, allele_a, allele_b, flip, reason.

    The alleles are sorted, and `flip` says that this exchanged them. `reason` is empty for a
    usable site.
    """
    first, second = pc.utf8_upper(_text(first_alleles)), pc.utf8_upper(_text(second_alleles))
    flip = pc.greater(first, second)
    allele_a, allele_b = pc.if_else(flip, second, first), pc.if_else(flip, first, second)
    contig = pc.dictionary_encode(pc.replace_substring_regex(_text(contigs), "^(?i:chr)", ""))
    numbers = np.array([autosome_number(name) for name in contig.dictionary.to_pylist()], np.int8)
    chrom = numbers[contig.indices.to_numpy()]
    pos = np.asarray(positions, np.int64)
    is_snv = pc.and_(pc.is_in(first, _BASES), pc.is_in(second, _BASES))
    reasons = {
        "no position": pos <= 0,
        "not on an autosome": chrom == 0,
        "multi-allelic": _flags(pc.match_substring(second, ",")),
        "not a SNV of two alleles": ~_flags(pc.and_(is_snv, pc.not_equal(first, second))),
        "failed FILTER": np.zeros(len(pos), bool) if failed is None else np.array(failed, bool),
    }
    first_reason = np.select(list(reasons.values()), range(1, len(reasons) + 1), 0)
    snp = _text(names)
    unnamed = pc.is_in(snp, pa.array(["", "."]))
    if pc.any(unnamed).as_py():
        place = (contig.cast(pa.string()), pa.array(pos).cast(pa.string()), allele_a, allele_b)
        snp = pc.if_else(unnamed, pc.binary_join_element_wise(*place, ":"), snp)
    columns = {"snp": snp, "chrom": chrom, "pos": pos, "allele_a": allele_a, "allele_b": allele_b}
    reason = pa.array(["", *reasons]).take(first_reason)
    return pa.table({**columns, "flip": flip, "reason": reason}).to_pandas()


def last_positions(sites: pd.DataFrame) -> dict[int, int]:
    """The greatest position on each autosome."""
    return sites[sites["chrom"] > 0].groupby("chrom")["pos"].max().to_dict()
