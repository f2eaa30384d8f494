"""Find the SNPs of each set, and cut each set into segments.

A table of sets has chrom, start and end (1-based, both inside). A table of members has one row per
SNP of a set, with `set` and `snp` as row numbers of the two tables.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def genome_order(chrom: pd.Series, pos: pd.Series) -> np.ndarray:
    """One number for each place, that sorts as places do."""
    return chrom.to_numpy(np.int64) << 40 | pos.to_numpy(np.int64)


def members_within(sets: pd.DataFrame, snps: pd.DataFrame) -> pd.DataFrame:
    """The SNPs between each set's bounds. `snps` is in the genome's order."""
    places = genome_order(snps["chrom"], snps["pos"])
    first = np.searchsorted(places, genome_order(sets["chrom"], sets["start"]), "left")
    sizes = np.searchsorted(places, genome_order(sets["chrom"], sets["end"]), "right") - first
    snp = np.arange(sizes.sum()) + np.repeat(first - (np.cumsum(sizes) - sizes), sizes)
    return pd.DataFrame({"set": np.repeat(np.arange(len(sets)), sizes), "snp": snp})


def cut_into_segments(
    sets: pd.DataFrame, members: pd.DataFrame, snps: pd.DataFrame, longest: int, min_snps: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Cut each set evenly into the fewest segments of at most `longest` bases.

    Returns the segments that hold `min_snps` or more (set, chrom, start, end, n_snps), and the
    members with their `segment`, which is -1 in the others. Members come sorted by set and SNP.
    """
    owner = members["set"].to_numpy()
    before = sets["start"].to_numpy(np.int64)[owner] - 1
    length = sets["end"].to_numpy(np.int64)[owner] - before
    pieces = -(-length // longest)
    piece = ((snps["pos"].to_numpy()[members["snp"]] - before) * pieces - 1) // length
    is_first = (np.diff(owner, prepend=-1) != 0) | (np.diff(piece, prepend=-1) != 0)
    number = np.cumsum(is_first) - 1
    segments = pd.DataFrame(
        {
            "set": owner,
            "chrom": sets["chrom"].to_numpy()[owner],
            "start": before + piece * length // pieces + 1,
            "end": before + (piece + 1) * length // pieces,
        }
    )[is_first].assign(n_snps=np.bincount(number))
    kept = segments["n_snps"].to_numpy() >= min_snps
    renumbered = np.where(kept, np.cumsum(kept) - 1, -1)
    return segments[kept].reset_index(drop=True), members.assign(segment=renumbered[number])


def snp_names(groups: pd.Series, snps: pd.Series, names: pd.Series) -> pd.Series:
    """For each group, the names of its SNPs joined by commas. `groups` is sorted."""
    numbers, starts = np.unique(groups, return_index=True)
    listed = pa.array(names.take(snps).tolist(), pa.string())
    lists = pa.LargeListArray.from_arrays(np.append(starts, len(groups)), listed)
    return pd.Series(pc.binary_join(lists, ",").to_pandas().array, numbers)
