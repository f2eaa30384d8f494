"""Estimate how much of each tumor sample is another person's, from its reads.

Where the normal is homozygous, a stranger brings the other allele as often as the cohort has it,
and errors do not. So the estimate is the slope of that allele's share on its frequency.
"""

import numpy as np
import pandas as pd

from pairgwas.base.threads import in_threads
from pairgwas.store.blocks import block_calls, snp_blocks
from pairgwas.store.planes import DEPTHS
from pairgwas.store.reader import Store

_FULL_DEPTH = 30  # beyond it, the stranger's genotype is the greater noise
_SURE_DEPTH = 12  # under it, a heterozygous normal can pass for a homozygous one
_DOUBTFUL_NORMAL, _DOUBTFUL_SITE = 0.05, 0.02
_LEAST_SITES, _IMAGINED_CLEAN_SITES = 50, 30


def _sums(store: Store, snps: pd.DataFrame, normals: np.ndarray, tumors: np.ndarray) -> np.ndarray:
    """Per pair, the weighted sums of 1, x, y, x^2 and xy; x is the frequency, and y the share."""
    chrom, rows = int(snps["chrom"].iloc[0]), snps["row"].to_numpy()
    if not store.has(DEPTHS, chrom):
        return np.zeros((5, len(normals)))
    calls = block_calls(store, snps, normals)
    reads = store.signal(DEPTHS, chrom, rows, np.concatenate([normals, tumors])).astype(np.float32)
    other = np.where(np.tile(calls == 0, 2), reads[..., 1], reads[..., 0])
    depths = reads[..., 0] + reads[..., 1]
    in_normals, in_tumors = np.hsplit(other / np.maximum(depths, 1), 2)
    normal_depths, tumor_depths = np.hsplit(depths, 2)

    # What other normals show as well comes from the site: from errors, or from a paralog.
    is_sure = (calls % 2 == 0) & ((normal_depths >= _SURE_DEPTH) | (normal_depths == 0))
    is_sure &= in_normals < _DOUBTFUL_NORMAL
    for call in (0, 2):
        seen = (calls == call) & (normal_depths > 0)
        usual = (in_normals * seen).sum(axis=1, keepdims=True) / (seen.sum(1, keepdims=True) + 1)
        in_tumors -= usual * (calls == call)
        is_sure &= usual < _DOUBTFUL_SITE
    weights = is_sure * np.minimum(tumor_depths / _FULL_DEPTH, 1)
    of_b = np.where(snps["flip"], 1 - snps["maf"], snps["maf"]).astype(np.float32)[:, None]
    x, y = np.where(calls == 0, of_b, 1 - of_b), np.minimum(in_tumors, 0.5)
    return np.array([(weights * term).sum(axis=0, dtype=float) for term in (1, x, y, x * x, x * y)])


def estimate_contamination(
    store: Store, panel: pd.DataFrame, normals: np.ndarray, tumors: np.ndarray
) -> np.ndarray:
    """A share for each pair; NaN where too few of the panel's SNPs have reads."""
    parts = in_threads(
        lambda snps: _sums(store, snps, normals, tumors), snp_blocks(store, panel, 8)
    )
    n_sites, x, y, xx, xy = sum(parts, np.zeros((5, len(normals))))
    n = np.where(n_sites >= _LEAST_SITES, n_sites + _IMAGINED_CLEAN_SITES, np.nan)
    return np.clip((xy - x * y / n) / (xx - x * x / n), 0, 1)
