"""Read the calls of a table of SNPs from the store, a block at a time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pairgwas.base import tables
from pairgwas.base.shards import chromosome_share
from pairgwas.base.threads import spans
from pairgwas.store.packing import rows_per_block
from pairgwas.store.reader import Store


def snp_blocks(store: Store, snps: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Runs of `snps`, which is sorted by chrom, that each lie on one chromosome."""
    for _, on_chromosome in snps.groupby("chrom"):
        for rows in spans(len(on_chromosome), rows_per_block(len(store.samples))):
            yield on_chromosome.iloc[rows]


def block_calls(store: Store, block: pd.DataFrame, columns: np.ndarray) -> np.ndarray:
    """(SNPs, columns) calls for SNPs of one chromosome, as copies of the effect allele.

    `block` has chrom and row; without `flip`, the store's second allele is counted.
    """
    flip = block["flip"].to_numpy() if "flip" in block else None
    return store.calls(int(block["chrom"].iloc[0]), block["row"].to_numpy(), columns, flip)


def shard_chromosomes(
    path: str, columns: list[str], shard: int, n_shards: int
) -> Iterator[tuple[int, pd.DataFrame]]:
    """A shard's chromosomes from the saved SNPs, one at a time, indexed by SNP number."""
    costs = tables.load(path, ["chrom"])["chrom"].value_counts().to_dict()
    own = chromosome_share(costs, shard, n_shards)
    return (part for part in tables.by_chromosome([path], columns) if part[0] in own)
