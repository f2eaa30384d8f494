"""Discrete variables as bitsets: a row of bits over the people for each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pairgwas.base.fast_math import popcount
from pairgwas.base.jit import inlined, kernel
from pairgwas.base.ranges import offsets_of, runs
from pairgwas.base.threads import spans
from pairgwas.store.packing import rows_per_block


@dataclass(frozen=True)
class Variables:
    """Variable v has rows offsets[v] to offsets[v + 1] of `planes`; a missing value is in none."""

    planes: np.ndarray
    offsets: np.ndarray
    n_people: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_classes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @classmethod
    def from_values(cls, values: np.ndarray, n_classes: int | np.ndarray) -> "Variables":
        """From (variables, people) uint8 classes; a value past a variable's classes is missing."""
        offsets = offsets_of(np.broadcast_to(n_classes, len(values)))
        planes = np.zeros((offsets[-1], (values.shape[1] + 63) // 64), np.uint64)
        _set_bits(np.ascontiguousarray(values, np.uint8), offsets, planes)
        return cls(planes, offsets, values.shape[1])

    @classmethod
    def join(cls, parts: Sequence["Variables"]) -> "Variables":
        offsets = offsets_of(np.concatenate([part.n_classes for part in parts]))
        return cls(np.concatenate([part.planes for part in parts]), offsets, parts[0].n_people)

    def take(self, chosen: np.ndarray) -> "Variables":
        rows = runs(self.offsets[chosen], self.offsets[chosen + 1] - self.offsets[chosen])
        offsets = offsets_of(self.offsets[chosen + 1] - self.offsets[chosen])
        return Variables(self.planes[rows], offsets, self.n_people)

    def among(self, is_present: np.ndarray) -> "Variables":
        """Over more people, of whom the others have no values."""
        if is_present.all():
            return self
        parts = []
        for span in spans(len(self), rows_per_block(len(is_present))):
            values = np.full((span.stop - span.start, len(is_present)), NO_VALUE, np.uint8)
            values[:, is_present] = self.values(span)
            parts.append(Variables.from_values(values, self.n_classes[span]))
        return Variables.join(parts)

    def values(self, span: slice = slice(None)) -> np.ndarray:
        """(variables, people) uint8 classes, with NO_VALUE where missing."""
        first, stop, _ = span.indices(len(self))
        values = np.empty((stop - first, self.n_people), np.uint8)
        _read_all(self.planes, self.offsets[first : stop + 1], values)
        return values


NO_VALUE = 255


def n_log_n(most: int) -> np.ndarray:
    """n log n for n from 0 to `most`."""
    counts = np.arange(most + 1)
    return counts * np.log(np.maximum(counts, 1))


@inlined
def count_both(x: np.ndarray, y: np.ndarray) -> int:
    total = 0
    for word in range(len(x)):
        total += popcount(x[word] & y[word])
    return total


@kernel
def _set_bits(values: np.ndarray, offsets: np.ndarray, planes: np.ndarray) -> None:
    for variable in range(len(values)):
        for value in range(offsets[variable + 1] - offsets[variable]):
            for word in range(planes.shape[1]):
                own, bits = values[variable, 64 * word : 64 * word + 64], np.uint64(0)
                for i in range(len(own)):
                    bits |= np.uint64(own[i] == value) << np.uint64(i)
                planes[offsets[variable] + value, word] = bits


@kernel
def read_values(planes: np.ndarray, first: int, stop: int, values: np.ndarray) -> None:
    """Fill in each person's class for the variable that has the rows `first` to `stop`."""
    values[:] = NO_VALUE
    for row in range(first, stop):
        for word in range(planes.shape[1]):
            bits = planes[row, word]
            while bits:
                below = bits - np.uint64(1)
                values[np.uint64(64 * word + popcount(below & ~bits))] = row - first
                bits &= below


@kernel
def _read_all(planes: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> None:
    for variable in range(len(values)):
        read_values(planes, offsets[variable], offsets[variable + 1], values[variable])
