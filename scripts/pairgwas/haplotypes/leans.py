"""Each patient's d at each SNP, kept as one byte. It is private, since it shows heterozygotes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from pairgwas.base.threads import spans
from pairgwas.haplotypes.outputs import LEANS
from pairgwas.study.study import Study

FULL_LEAN = 127  # odd, so that rounding moves no d across INFORMATIVE
INFORMATIVE = 0.5
_ROWS_AT_ONCE = 4096  # a locus is then read without much of its chromosome


def lean_rows(leans: np.ndarray, flip: pd.Series, is_scanned: np.ndarray) -> Iterator[pd.DataFrame]:
    """The rows of LEANS, from int8 leans toward B of the pairs that were scanned.

    `flip` is indexed by site.
    """
    for rows in spans(len(leans), _ROWS_AT_ONCE):
        own = leans[rows] * np.where(flip.iloc[rows], -1, 1).astype(np.int8)[:, None]
        if not is_scanned.all():
            own, scanned = np.zeros((len(own), len(is_scanned)), np.int8), own
            own[:, is_scanned] = scanned
        buffers = [None, pa.py_buffer(own)]
        cells = pa.Array.from_buffers(pa.binary(own.shape[1]), len(own), buffers)
        column = pd.arrays.ArrowExtensionArray(cells.cast(pa.large_binary()))
        yield pd.DataFrame({"leans": column}, flip.index[rows])


def as_matrix(rows: pd.DataFrame) -> np.ndarray:
    """(SNPs, pairs) int8, from rows of LEANS."""
    return np.frombuffer(bytearray().join(rows["leans"]), np.int8).reshape(len(rows), -1)


def stored_leans(study: Study, sites: pd.Index) -> np.ndarray:
    """(SNPs, pairs) int8, at `sites` in their order."""
    return as_matrix(study.load(LEANS, sites=sites).loc[sites])


def read_leans(study: Study, sites: pd.Index) -> np.ndarray:
    """(SNPs, pairs) d toward the effect allele, at `sites` in their order."""
    return stored_leans(study, sites) / FULL_LEAN
