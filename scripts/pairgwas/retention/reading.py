"""Read each patient's calls and phase along the genome, from SNP-major stores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.base.threads import spans
from pairgwas.cohort.blocks import snp_blocks
from pairgwas.retention.scan import encode
from pairgwas.store.reader import Store

_BYTES_PER_PASS = 256 << 20


def phased_stores(shard_folders: Sequence[str]) -> dict[int, Store]:
    """What retention.phasing wrote, by chromosome."""
    folders = (own for shard in shard_folders for own in Path(shard).glob("chr*"))
    return {int(folder.name.removeprefix("chr")): Store(folder) for folder in folders}


def _chromosome_codes(
    store: Store, phased: dict[int, Store] | None, snps: pd.DataFrame, patients: pd.DataFrame
) -> Iterator[tuple[pd.Index, np.ndarray]]:
    chrom = int(snps["chrom"].iloc[0])
    normals, tumors = store.columns(patients["normal"]), store.columns(patients["tumor"])
    named = store.phase_sets(chrom, normals) if phased is None else None
    last_sets = np.zeros(len(patients), np.int32)
    for block in snp_blocks(store, snps):
        rows, sets = block["row"].to_numpy(), None
        calls = store.calls(chrom, rows, normals), store.calls(chrom, rows, tumors)
        if phased is None:
            phase = store.phase(chrom, rows, normals)
        elif chrom in phased:
            own_rows = block.index.to_numpy() - snps.index[0]
            phase = phased[chrom].phase(chrom, own_rows, phased[chrom].columns(patients["normal"]))
        else:
            phase = np.zeros_like(calls[0])
        if named is not None:
            sets = named[rows].toarray()
        yield block.index, encode(*calls, phase, sets, last_sets)


def patient_codes(
    store: Store, phased: dict[int, Store] | None, snps: pd.DataFrame, patients: pd.DataFrame
) -> Iterator[np.ndarray]:
    """A row for retention.scan per patient. Without `phased`, the phase is the store's own."""
    for span in spans(len(patients), max(_BYTES_PER_PASS // len(snps), 1)):
        group = patients.iloc[span]
        codes = np.empty((len(group), len(snps)), np.uint8)
        for _, on_chromosome in snps.groupby("chrom"):
            for numbers, block in _chromosome_codes(store, phased, on_chromosome, group):
                codes[:, numbers[0] : numbers[-1] + 1] = block
        yield from codes
