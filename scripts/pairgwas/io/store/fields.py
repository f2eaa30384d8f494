"""A call field holds one fact about every call, in a file with a row per site."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pairgwas.io.store.chunks import read_chunks
from pairgwas.io.store.packing import MISSING, UNPHASED, pack, row_bytes, unpack

_WIDE_ROW, _SPARSE = 2048, 4


@dataclass(frozen=True)
class CallField:
    """A packed field has two bits for a call. Any other has a uint16 for each of two alleles."""

    name: str
    is_packed: bool

    @property
    def suffix(self) -> str:
        return "bin" if self.is_packed else "arrow"

    def row_bytes(self, n_samples: int) -> int:
        return row_bytes(n_samples) if self.is_packed else 4 * n_samples

    def shaped(self, rows: np.ndarray) -> np.ndarray:
        """A view of rows of bytes: as they are if packed, and else (sites, samples, 2)."""
        if self.is_packed:
            return rows
        return rows.view(np.uint16).reshape(len(rows), rows.shape[1] // 4, 2)

    def select(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The same rows for other samples. The column -1 gives a sample with no data."""
        if not self.is_packed:
            return rows.take(columns, axis=1) * (columns >= 0)[:, None]
        codes = unpack(rows, np.maximum(columns, 0))
        codes[:, columns < 0] = MISSING if self is CALLS else UNPHASED
        return pack(codes)

    def read(self, path: Path, n_samples: int, rows: np.ndarray) -> np.ndarray:
        """Some rows of a file. A plain one is unmapped at once, to keep memory flat."""
        if path.suffix == ".arrow":
            return read_chunks(path, n_samples, rows)
        width = self.row_bytes(n_samples)
        if len(rows) == 0:
            return self.shaped(np.zeros((0, width), np.uint8))
        if (np.diff(rows) == 1).all():
            run = np.fromfile(path, np.uint8, len(rows) * width, offset=int(rows[0]) * width)
            return self.shaped(run.reshape(len(rows), width))
        if width >= _WIDE_ROW and np.ptp(rows) > _SPARSE * len(rows):
            # A mapping would bring in the rows around each, such as rare variants among SNPs.
            chosen = np.empty((len(rows), width), np.uint8)
            with open(path, "rb", buffering=0) as file:
                for row, into in zip(rows.tolist(), chosen, strict=True):
                    os.preadv(file.fileno(), [into.data], row * width)
            return self.shaped(chosen)
        return self.shaped(np.asarray(np.memmap(path, np.uint8, "r")).reshape(-1, width)[rows])


CALLS = CallField("calls", True)  # copies of the site's second allele, or MISSING
PHASE = CallField("phase", True)  # the allele on a heterozygote's first haplotype, or UNPHASED
# A call without allelic data has 0 for both alleles.
DEPTHS = CallField("depths", False)  # the reads of each allele
BAF = CallField("baf", False)  # each allele's share of an array's intensity, out of WHOLE_BAF
# 1 where the sample's own VCF has no record. It is kept only until alignments have told the call.
ABSENT = CallField("absent", True)
ALLELIC_FIELDS = (DEPTHS, BAF)
CALL_FIELDS = (CALLS, PHASE, ABSENT, *ALLELIC_FIELDS)
MOST_READS, WHOLE_BAF = 65_535, 10_000
