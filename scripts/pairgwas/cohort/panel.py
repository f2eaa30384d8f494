"""The panel of common SNPs on which pairs are checked and ancestry is judged."""

import allel
import numpy as np
import pandas as pd

from pairgwas.base.ranges import evenly
from pairgwas.base.threads import in_threads
from pairgwas.cohort.counts import genotype_counts, minor_frequency, sample_mask
from pairgwas.store.blocks import block_calls, snp_blocks
from pairgwas.store.packing import MISSING
from pairgwas.store.planes import CALLS
from pairgwas.store.reader import Store

MAD_TO_SD = 1.4826
_MOST_SNPS = 60_000
_LEAST_MAF = 0.05
_MOST_MISSING = 0.5
_MOST_PEOPLE_FOR_LD = 500
_PRUNING = {"size": 50, "step": 10, "threshold": 0.2}


def choose_panel(store: Store, normals: np.ndarray) -> pd.DataFrame:
    """Common SNPs spread over the genome, as outputs.PANEL."""
    mask = sample_mask(normals, len(store.samples))
    common = []
    for chrom in store.autosomes:
        sites = store.sites(chrom)[["pos"]].assign(chrom=chrom)
        for block in snp_blocks(store, sites.assign(row=np.arange(len(sites)))):
            counts = genotype_counts(store.read(CALLS, chrom, block["row"].to_numpy()), mask)
            maf = minor_frequency(counts)
            chosen = (maf >= _LEAST_MAF) & (counts[:, MISSING] <= _MOST_MISSING * len(normals))
            common.append(block.assign(maf=maf, flip=counts[:, 0] <= counts[:, 2])[chosen])
    panel = pd.concat(common)
    panel = panel.iloc[evenly(len(panel), _MOST_SNPS)]
    people = normals[evenly(len(normals), _MOST_PEOPLE_FOR_LD)]

    def prune(snps: pd.DataFrame) -> np.ndarray:
        calls = block_calls(store, snps, people).view(np.int8)
        calls[calls == MISSING] = -1
        return allel.locate_unlinked(calls, **_PRUNING)

    unlinked = in_threads(prune, (snps for _, snps in panel.groupby("chrom")))
    return panel.assign(unlinked=np.concatenate([np.zeros(0, bool), *unlinked]))
