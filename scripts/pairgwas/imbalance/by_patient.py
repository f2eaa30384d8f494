"""From a chromosome's rows of SNPs to each patient's own heterozygotes, and back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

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
def _append(values: np.ndarray, first: np.ndarray, filled: np.ndarray, out: np.ndarray) -> None:
    """Every value is written, since a branch would cost more. So each patient has a spare place."""
    for top in range(0, len(first), _SNPS_PER_STRIP):
        strip, is_phased = values[top : top + _SNPS_PER_STRIP], first[top : top + _SNPS_PER_STRIP]
        for patient in range(first.shape[1]):
            at = np.uint64(filled[patient])
            for snp in range(len(strip)):
                out[at] = strip[snp, patient]
                at += np.uint64(is_phased[snp, patient] != UNPHASED)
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
        sources = offsets_of(counts[number] + 1)
        parts = [(np.empty(sources[-1], dtype), sources[:-1].copy()) for dtype in dtypes]
        for rows in spans(len(first), rows_per_block(16 * n_patients)):
            fields = read(slice(window.start + rows.start, window.start + rows.stop))
            for values, (part, filled) in zip(fields, parts, strict=True):
                _append(values, first[rows], filled, part)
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
