"""Tell which sample of a pair has the allelic imbalance, from read depths or BAF.

An imbalance moves all the alleles of one haplotype together, and LD says which alleles those are.
So the shares at linked heterozygotes agree in an imbalanced sample. Noise, however large, does not
make them agree, and nor does low depth.
"""

from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pairgwas.core.ranges import evenly
from pairgwas.core.threads import in_threads
from pairgwas.io.store.blocks import block_calls
from pairgwas.io.store.packing import MISSING
from pairgwas.io.store.reader import Store
from pairgwas.qc.coverage import allele_shares, has_allelic_data

_WINDOW, _MOST_WINDOWS, _MOST_SNPS = 250_000, 500, 32
_LEAST_R = 0.5
_SAME_READS = 1000  # nearer SNPs share fragments, and so their noise
_MOST_OFFSET = 0.2  # or one sample's LOH would pass for the site's bias, and show in the others
_LEAST_LINKS = 100
_MOST_Z = 2.0  # for one window, which a local bias may fill
_PRODUCTS, _WITH_ALT, _OF_ALT, _SQUARES, _LINKS, _TOWARD_ALT, _SHARES = range(7)


def _windows(store: Store, common: pd.DataFrame) -> list[pd.DataFrame]:
    """The windows that have the most SNPs, with `alt`: 1 if B is ALT, or else the minor allele."""
    if not any(has_allelic_data(store, chrom) for chrom in store.autosomes):
        return []
    numbers = common.groupby([common["chrom"], common["pos"] // _WINDOW]).ngroup().to_numpy()
    _, starts, sizes = np.unique(numbers, return_index=True, return_counts=True)
    is_read = [has_allelic_data(store, chrom) for chrom in common["chrom"].to_numpy()[starts]]
    filled = np.minimum(sizes, _MOST_SNPS) * np.array(is_read, bool)
    least = max(2, np.sort(filled)[-_MOST_WINDOWS:].min(initial=_MOST_SNPS))
    chosen = np.flatnonzero(filled >= least)
    if not len(chosen := chosen[evenly(len(chosen), _MOST_WINDOWS)]):
        return []
    rows = np.concatenate([starts[i] + evenly(sizes[i], _MOST_SNPS) for i in chosen])
    snps = common.iloc[rows].assign(window=numbers[rows])
    columns = ["allele_a", "ref_allele"]
    sites = pd.concat(store.sites(c, columns).loc[part.index] for c, part in snps.groupby("chrom"))
    ref = sites["ref_allele"]
    b_is_alt = (ref == sites["allele_a"]).where(ref.notna(), ~snps["flip"])
    return [part for _, part in snps.assign(alt=np.where(b_is_alt, 1, -1)).groupby("window")]


def _links(calls: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(SNPs, SNPs): 1 where the B alleles of two heterozygotes lie together, -1 apart, or 0."""
    called = calls != MISSING
    means = (calls * called).sum(axis=1) / np.maximum(called.sum(axis=1), 1)
    centered = (calls - means.astype(np.float32)[:, None]) * called
    centered /= np.linalg.norm(centered, axis=1, keepdims=True) + 1e-9
    r = centered @ centered.T
    are_apart = np.abs(positions - positions[:, None]) >= _SAME_READS
    return np.sign(r) * ((np.abs(r) >= _LEAST_R) & are_apart)


def _window_sums(
    store: Store, columns: np.ndarray, min_depth: int, snps: pd.DataFrame
) -> np.ndarray:
    """(sums, normal or tumor, pairs)"""
    shape = len(snps), 2, len(columns) // 2
    calls = block_calls(store, snps, columns)
    shares = allele_shares(store, snps, (slice(None), columns), min_depth) - np.float32(0.5)
    # Converters differ in whose share BAF is; the homozygotes tell.
    side = np.array([-1, 0, 1, 0], np.float32).take(calls)
    shares *= np.where(np.nansum(shares * side, axis=1, keepdims=True) < 0, -1, 1).astype("f4")
    calls, shares = calls.reshape(shape), shares.reshape(shape)
    is_used = (calls == 1).any(axis=1) & np.isfinite(shares).all(axis=1)
    used = np.stack([is_used, is_used], axis=1).astype(np.float32)
    shares = np.where(used > 0, shares, 0)
    offsets = shares.clip(-_MOST_OFFSET, _MOST_OFFSET).sum(axis=2, keepdims=True)
    offsets /= np.maximum(used.sum(axis=2, keepdims=True), 1)
    z, used = ((shares - offsets) * used).reshape(len(snps), -1), used.reshape(len(snps), -1)
    alt = used * snps["alt"].to_numpy(np.float32)[:, None]
    links = _links(calls[:, 0], snps["pos"].to_numpy())
    of_z, sizes = links @ z, np.abs(links)
    terms = [(z, of_z), (alt, of_z), (alt, links @ alt), (z * z, sizes @ (z * z))]
    terms += [(used, sizes @ used), (z, alt), (used, used)]
    return np.array([np.einsum("sp,sp->p", *pair) for pair in terms]).reshape(-1, *shape[1:])


def compare_imbalance(
    store: Store, common: pd.DataFrame, normals: np.ndarray, tumors: np.ndarray, min_depth: int
) -> pd.DataFrame:
    """Per pair, `z` for the tumor being the more imbalanced, and each sample's imbalance.

    That is the mean square of the shares' departure from balance, with the noise left out. It is
    missing where too few heterozygotes are linked.
    """
    of_window = partial(_window_sums, store, np.concatenate([normals, tumors]), min_depth)
    with threadpool_limits(1):
        parts = in_threads(of_window, _windows(store, common))
        sums = np.stack([np.zeros((_SHARES + 1, 2, len(normals)), np.float32), *parts], axis=1)
    totals = sums.sum(axis=1, dtype=float)
    # Each sample has its own reference bias, which would make ALT alleles agree.
    bias = totals[_TOWARD_ALT] / np.maximum(totals[_SHARES], 1)
    products = sums[_PRODUCTS] - 2 * bias * sums[_WITH_ALT] + bias**2 * sums[_OF_ALT]
    by_window = products / np.sqrt(2 * sums[_SQUARES] + 1e-12)
    gaps = np.clip(by_window[:, 1] - by_window[:, 0], -_MOST_Z, _MOST_Z)
    n_links = np.where(totals[_LINKS] >= _LEAST_LINKS, totals[_LINKS], np.nan)
    normal, tumor = products.sum(axis=0) / n_links
    z = gaps.sum(axis=0) / np.sqrt((gaps**2).sum(axis=0) + 1)
    return pd.DataFrame({"z": z, "normal": normal, "tumor": tumor})
