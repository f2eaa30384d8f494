"""From a chromosome's rows of SNPs to each patient's own heterozygotes, and back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pairgwas.core.compiled.fast_math import trailing_zeros
from pairgwas.core.compiled.jit import kernel
from pairgwas.core.memory.scratch import OnDemand, Rows, Scratch, scratch_array
from pairgwas.core.ranges import offsets_of
from pairgwas.core.threads import in_threads, spans
from pairgwas.imbalance.phasing.phaser import Phase
from pairgwas.io.store.packing import UNPHASED, rows_per_block

_SNPS_PER_STRIP = 64  # stays in the cache while it is read down each column


@dataclass(frozen=True)
class ByPatient:
    """A value for each phased heterozygote. Indexing gives those of one patient."""

    values: Scratch
    starts: np.ndarray

    @classmethod
    def zeros(cls, starts: np.ndarray, dtype: np.dtype) -> "ByPatient":
        return cls(scratch_array((int(starts[-1]),), dtype), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, patient: int) -> np.ndarray:
        return self.values[self.starts[patient] : self.starts[patient + 1]]

    def __setitem__(self, patient: int, values: np.ndarray) -> None:
        self.values[self.starts[patient] : self.starts[patient + 1]] = values

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.__getitem__, range(len(self)))


@kernel
def _phased_bits(first: np.ndarray) -> np.ndarray:
    """(strips, patients): a bit for each SNP of a strip at which the patient is phased."""
    bits = np.zeros((-(len(first) // -_SNPS_PER_STRIP), first.shape[1]), np.uint64)
    for snp in range(len(first)):
        site, of_strip = first[snp], bits[snp // _SNPS_PER_STRIP]
        bit = np.uint64(1) << np.uint64(snp % _SNPS_PER_STRIP)
        for patient in range(len(site)):
            of_strip[patient] |= bit if site[patient] != UNPHASED else np.uint64(0)
    return bits


@kernel
def _append(values: np.ndarray, phased: np.ndarray, filled: np.ndarray, out: np.ndarray) -> None:
    for number in range(len(phased)):
        strip = values[number * _SNPS_PER_STRIP :]
        for patient in range(np.uint64(phased.shape[1])):
            at, bits = np.uint64(filled[patient]), phased[number, patient]
            while bits:
                out[at] = strip[np.uint64(trailing_zeros(bits)), patient]
                at, bits = at + np.uint64(1), bits & (bits - np.uint64(1))
            filled[patient] = at


def gather(
    phase: Phase, read: Callable[[slice], Sequence[np.ndarray]], *dtypes: type
) -> list[ByPatient]:
    """`read` gives a run of SNPs as one (SNPs, patients) array of each of the `dtypes`."""
    n_patients, windows, (_, counts) = phase.first.shape[1], phase.windows, phase.n_phased
    starts = offsets_of(counts.sum(axis=0))
    gathered = [ByPatient.zeros(starts, np.dtype(dtype)) for dtype in dtypes]
    targets = starts[:-1] + counts.cumsum(axis=0) - counts

    def gather_window(number: int) -> None:
        window, first = windows[number], phase.first[windows[number]]
        sources = offsets_of(counts[number])
        parts = [(np.empty(sources[-1], dtype), sources[:-1].copy()) for dtype in dtypes]
        for rows in spans(len(first), rows_per_block(16 * n_patients)):
            fields = read(slice(window.start + rows.start, window.start + rows.stop))
            phased = _phased_bits(first[rows])
            for values, (part, filled) in zip(fields, parts, strict=True):
                _append(values, phased, filled, part)
        moves = np.column_stack([sources[:-1], targets[number], counts[number]]).tolist()
        for field, (part, _) in zip(gathered, parts, strict=True):
            for source, target, n in moves:
                field.values[target : target + n] = part[source : source + n]

    list(in_threads(gather_window, range(len(windows))))
    return gathered


@kernel
def _place(columns: np.ndarray, patients: np.ndarray, joined: np.ndarray) -> None:
    for snp in range(len(columns)):
        source, target = columns[snp], joined[snp]
        for column, patient in enumerate(patients):
            target[patient] = source[column]


def side_by_side(batches: Sequence[tuple[np.ndarray, Rows]], shape: tuple[int, ...]) -> OnDemand:
    """(SNPs, patients) int8, from each batch's patients and their columns. Others get zeros."""

    def read(rows: slice) -> np.ndarray:
        joined = np.zeros((rows.stop - rows.start, shape[1]), np.int8)
        for patients, columns in batches:
            _place(columns[rows], patients.astype(np.uint32), joined)
        return joined

    return OnDemand(shape, read)
