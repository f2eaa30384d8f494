"""Arrays that grow with both the SNPs and the patients, and so are read a run of rows at a time."""

import math
import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairgwas.core.threads import spans

MOST_HELD_BYTES, _COPIED_BYTES = 448 << 20, 4 << 20
_held: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()
_deciding = threading.Lock()


@dataclass(frozen=True)
class OnDemand:
    """Rows that are read or worked out anew whenever they are asked for."""

    shape: tuple[int, ...]
    read: Callable[[slice], np.ndarray]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.read(slice(*rows.indices(len(self))[:2]))


class OnDisk:
    """Rows in a temporary file. It has no name, so not even a killed job leaves it behind."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        self._file: Any = tempfile.TemporaryFile()  # noqa: SIM115
        self._in_use = threading.Lock()
        weakref.finalize(self, self._file.close)
        self._file.truncate(len(self) * self._row_bytes)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(len(self))
        values = np.empty((stop - start, *self.shape[1:]), self.dtype)
        with self._in_use:
            self._file.seek(start * self._row_bytes)
            self._file.readinto(values.ravel().view(np.uint8))
        return values

    def __setitem__(self, rows: slice, values: np.ndarray) -> None:
        with self._in_use:
            self._file.seek(rows.indices(len(self))[0] * self._row_bytes)
            self._file.write(np.asarray(values, self.dtype).ravel().view(np.uint8))


Scratch = np.ndarray | OnDisk
Rows = Scratch | OnDemand


def scratch_array(shape: tuple[int, ...], dtype: DTypeLike) -> Scratch:
    """Zeros: in memory while the process holds few enough such arrays, and else on disk."""
    with _deciding:
        held = sum(array.nbytes for array in _held.values())
        if held + math.prod(shape) * np.dtype(dtype).itemsize > MOST_HELD_BYTES:
            return OnDisk(shape, dtype)
        array = np.zeros(shape, dtype)
        _held[id(array)] = array
    return array


def scratch_copy(values: Rows) -> Scratch:
    first = values[:1]
    kept = scratch_array(values.shape, first.dtype)
    for rows in spans(len(values), _COPIED_BYTES // first.nbytes + 1):
        kept[rows] = values[rows]
    return kept
