"""What each sample has data on, and who can therefore be tested where."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.io.store.blocks import block_calls, snp_blocks
from pairgwas.io.store.call_status import CallStatus
from pairgwas.io.store.fields import ALLELIC_FIELDS, CALLS, DEPTHS
from pairgwas.io.store.packing import MISSING
from pairgwas.io.store.reader import Store
from pairgwas.qc.counts import genotype_counts, sample_mask

MOST_MISSING = 0.5  # a group that misses more of a site does not have it
LEAST_SITES_TO_LACK = 20  # fewer can all be missing by chance
_MOST_STRAY = 0.15
_NOTABLY_SHALLOW = 0.05


@dataclass(frozen=True)
class Usable:
    """The config's `genotypes.min_depth`, and whether a test will read depths or BAF."""

    min_depth: int
    allelic_data: bool

    def stands_in(self, store: Store, block: pd.DataFrame) -> bool:
        """Whether allelic data can take the place of a missing call in this block."""
        return self.allelic_data and has_allelic_data(store, int(block["chrom"].iloc[0]))


BY_DEFAULT = Usable(min_depth=8, allelic_data=True)


def allele_shares(store: Store, block: pd.DataFrame, cells: tuple, min_depth: int) -> np.ndarray:
    """Allele B's share in `cells` of the block's (SNPs, samples); NaN where none is usable."""
    chrom, rows, shares = int(block["chrom"].iloc[0]), block["row"].to_numpy(), None
    for call_field in (field for field in ALLELIC_FIELDS if store.has(field, chrom)):
        allelic_data = store.read(call_field, chrom, rows).view(np.uint32)[..., 0][cells]
        a, b = (allelic_data & 0xFFFF).astype(np.float32), (allelic_data >> 16).astype(np.float32)
        is_enough = a + b >= (max(min_depth, 1) if call_field is DEPTHS else 1)
        of_b = b / np.where(is_enough, a + b, np.float32(np.nan))
        shares = of_b if shares is None else np.where(np.isnan(shares), of_b, shares)
    assert shares is not None
    return shares


def has_allelic_data(store: Store, chrom: int) -> bool:
    return any(store.has(call_field, chrom) for call_field in ALLELIC_FIELDS)


def tumors_seen(
    store: Store,
    block: pd.DataFrame,
    calls: Sequence[np.ndarray],
    tumors: np.ndarray,
    usable: Usable,
) -> np.ndarray:
    """(SNPs, pairs): whether the tumor has a call, or else depths or BAF to stand in for one.

    `calls` are the normals' and the tumors'. An imbalance explains a no-call only at a
    heterozygote. At a homozygote they must show one allele, which a failed array's do not.
    """
    seen = calls[1] != MISSING
    if usable.stands_in(store, block) and not seen.all():
        snps, pairs = np.divmod(np.flatnonzero(~seen), len(tumors))
        with_gaps, among = np.unique(snps, return_inverse=True)
        cells = among, tumors[pairs]
        shares = allele_shares(store, block.iloc[with_gaps], cells, usable.min_depth)
        most_stray = np.where(calls[0][snps, pairs] % 2, 1, _MOST_STRAY)
        seen[snps, pairs] = np.minimum(shares, 1 - shares) < most_stray
    return seen


def blank_chromosomes(
    store: Store, normals: np.ndarray, tumors: np.ndarray, usable: Usable
) -> dict[int, np.ndarray]:
    """For each chromosome, (normal or tumor, patients): whether the sample has nothing on it."""
    found = {}
    for chrom, n_sites in store.n_sites.items():
        blank = found[chrom] = np.full((2, len(normals)), n_sites >= LEAST_SITES_TO_LACK)
        sites = pd.DataFrame({"chrom": chrom, "row": np.arange(n_sites)})
        for block in snp_blocks(store, sites, bytes_per_call=16):
            if not len(left := np.flatnonzero(blank.any(axis=0))):
                break
            calls = [block_calls(store, block, tissue[left]) for tissue in (normals, tumors)]
            blank[0, left] &= (calls[0] == MISSING).all(axis=0)
            blank[1, left] &= ~tumors_seen(store, block, calls, tumors[left], usable).any(axis=0)
    return found


def lacks(chrom: int, people: pd.DataFrame) -> np.ndarray:
    """Who has nothing to test on the chromosome."""
    return (people["absent"].to_numpy(np.int64) >> chrom & 1).astype(bool)


def modelled(rows: pd.DataFrame) -> pd.DataFrame:
    """The patients or SNPs that have enough calls for the papers' models."""
    return rows[rows["no_models"].isna()]


def coverage_groups(
    store: Store, snps: pd.DataFrame, people: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Each person's group, of one kit and the same chromosomes; and (SNPs, groups) what each has.

    Groups are numbered from 0, the largest first.
    """
    groups = by_size(people.groupby(["kit", "absent"]).ngroup().to_numpy())
    has, sizes = np.ones((len(snps), groups.max() + 1), bool), np.bincount(groups)
    if len(sizes) > 1 and len(snps):
        normals = store.columns(people["normal"])
        masks = [sample_mask(normals[groups == i], len(store.samples)) for i in range(len(sizes))]
        missing = []
        for block in snp_blocks(store, snps):
            packed = store.read(CALLS, int(block["chrom"].iloc[0]), block["row"].to_numpy())
            missing.append([genotype_counts(packed, mask)[:, MISSING] for mask in masks])
        has = MOST_MISSING * sizes >= np.hstack(missing).T
    return groups, has


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups numbered from 0: the largest first, and of two alike the one met first."""
    numbers = pd.factorize(labels)[0]
    return np.argsort(np.argsort(-np.bincount(numbers), kind="stable"))[numbers]


def shallow_calls(store: Store, min_depth: int) -> str:
    """A sentence for messages on missing calls, if many are so for want of reads."""
    share = store.status_counts[CallStatus.FEW_READS] / max(sum(store.status_counts.values()), 1)
    if share < _NOTABLY_SHALLOW:
        return ""
    return (
        f" {share:.0%} of all calls are missing because they have fewer reads than"
        f" genotypes.min_depth, which is {min_depth}. If the samples are that shallow, lower it."
    )
