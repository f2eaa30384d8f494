"""Discrete variables as bitsets: a row of bits over the people for each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.ranges import offsets_of, runs
from pairgwas.core.threads import spans
from pairgwas.io.store.packing import rows_per_block


@dataclass(frozen=True)
class Variables:
    """Variable v has rows offsets[v] to offsets[v + 1] of `bitsets`; a missing value is in none."""

    bitsets: np.ndarray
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
        bitsets = np.zeros((offsets[-1], (values.shape[1] + 63) // 64), np.uint64)
        _write_all(np.ascontiguousarray(values, np.uint8), offsets, bitsets)
        return cls(bitsets, offsets, values.shape[1])

    @classmethod
    def join(cls, parts: Sequence["Variables"]) -> "Variables":
        offsets = offsets_of(np.concatenate([part.n_classes for part in parts]))
        return cls(np.concatenate([part.bitsets for part in parts]), offsets, parts[0].n_people)

    def take(self, chosen: np.ndarray) -> "Variables":
        sizes = self.offsets[chosen + 1] - self.offsets[chosen]
        rows = runs(self.offsets[chosen], sizes)
        return Variables(self.bitsets[rows], offsets_of(sizes), self.n_people)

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
        values = np.empty((stop - first, 64 * self.bitsets.shape[1]), np.uint8)
        _read_all(self.bitsets, self.offsets[first : stop + 1], values)
        return values[:, : self.n_people]


NO_VALUE = 255
# Eight people are handled at once, as the bytes of one word.
_ONES, _SEVENS = np.uint64(0x0101010101010101), np.uint64(0x7F7F7F7F7F7F7F7F)
_BITS_AS_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


def n_log_n(most: int) -> np.ndarray:
    """n log n for n from 0 to `most`."""
    counts = np.arange(most + 1)
    return counts * np.log(np.maximum(counts, 1))


@inlined
def _eight_bits(eight: np.uint64, value: int) -> np.uint64:
    """A bit for each of eight bytes, set where it is `value`."""
    differs = eight ^ _ONES * np.uint64(value)
    is_same = ~((differs & _SEVENS) + _SEVENS | differs | _SEVENS) >> np.uint64(7)
    return is_same * np.uint64(0x0102040810204080) >> np.uint64(56)


@kernel
def write_values(values: np.ndarray, first: int, stop: int, bitsets: np.ndarray) -> None:
    """Fill the rows `first` to `stop` from classes for 64 people a word, padded with NO_VALUE."""
    eights, as_bytes = values.view(np.uint64), bitsets.view(np.uint8)
    for row in range(first, stop):
        for i in range(np.uint64(len(eights))):
            as_bytes[np.uint64(row), i] = _eight_bits(eights[i], row - first)


@kernel
def _write_all(values: np.ndarray, offsets: np.ndarray, bitsets: np.ndarray) -> None:
    padded = np.full(64 * bitsets.shape[1], NO_VALUE, np.uint8)
    for variable in range(len(values)):
        for person in range(values.shape[1]):
            padded[person] = values[variable, person]
        write_values(padded, offsets[variable], offsets[variable + 1], bitsets)


@kernel
def read_values(bitsets: np.ndarray, first: int, stop: int, values: np.ndarray) -> None:
    """The reverse of write_values."""
    eights, as_bytes = values.view(np.uint64), bitsets.view(np.uint8)
    values[:] = NO_VALUE
    for row in range(first, stop):
        change = np.uint64(NO_VALUE ^ (row - first))
        for i in range(np.uint64(len(eights))):
            eights[i] ^= _BITS_AS_BYTES[as_bytes[np.uint64(row), i]] * change


@kernel
def _read_all(bitsets: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> None:
    for variable in range(len(values)):
        read_values(bitsets, offsets[variable], offsets[variable + 1], values[variable])
