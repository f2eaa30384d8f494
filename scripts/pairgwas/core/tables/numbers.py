"""Numbers as the tables show them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairgwas.core.compiled.jit import kernel

_DIGITS, _MOST_PLACES = 6, 22  # powers of ten are exact up to 1e22
_POWERS = 10.0 ** np.arange(_MOST_PLACES + 1)
_LONG_COLUMN, _WIDEST = 10_000, 16
_ZERO, _POINT, _MINUS, _E = b"0.-e"


def _places(values: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return _DIGITS - 1 - np.floor(np.log10(np.abs(values)))


def as_printed(values: np.ndarray) -> np.ndarray:
    """Round to the significant digits that the tables show."""
    places = _places(values)
    easy = (places >= 0) & (places <= _MOST_PLACES)  # beyond, this would leave stray digits
    scale = _POWERS[np.where(easy, places, 0).astype(int)]
    rounded = np.where(easy, np.round(values * scale) / scale, values + 0.0)
    tiny = np.flatnonzero(np.isfinite(places) & (places > _MOST_PLACES))
    rounded[tiny] = [float(f"{value:.{_DIGITS}g}") for value in values[tiny]]
    return rounded


@kernel
def _write(values: np.ndarray, places: np.ndarray, text: np.ndarray, ends: np.ndarray) -> None:
    """A value whose rounding is not easy gets no text."""
    at = np.uint64(0)
    for i, value in enumerate(values):
        if 0 <= places[i] <= _MOST_PLACES:
            after = int(places[i])
            number = np.uint32(np.rint(abs(value) * _POWERS[after]))
            width = _DIGITS + (number >= 10**_DIGITS)
            while after and number % np.uint32(10) == 0:
                number, after, width = number // np.uint32(10), after - 1, width - 1
            exponent = after - width + 1 if after - width >= 6 else 0
            after -= exponent
            text[at] = _MINUS
            at += np.uint64(value < 0)
            length = max(width, after + 1) + (after > 0)
            for back in range(length):
                place = np.uint64(np.int64(at) + length - 1 - back)
                if back == after and after:
                    text[place] = _POINT
                else:
                    text[place], number = _ZERO + number % np.uint32(10), number // np.uint32(10)
            at += np.uint64(length)
            if exponent:
                first = np.int64(at) + 2
                text[first - 2], text[first - 1], text[first] = _E, _MINUS, _ZERO + exponent // 10
                text[first + (exponent > 9)] = _ZERO + exponent % 10
                at += np.uint64(3 + (exponent > 9))
        ends[i] = at


def _by_arrow(values: np.ndarray) -> pa.Array:
    return pa.array(as_printed(values), from_pandas=True).cast(pa.string())


def as_text(values: np.ndarray) -> pa.Array:
    """NaN is null. For a long column, a kernel gives Arrow's text in under half the time."""
    if len(values) < _LONG_COLUMN:
        return _by_arrow(values)
    text, offsets = np.empty(_WIDEST * len(values), np.uint8), np.zeros(len(values) + 1, np.int32)
    _write(np.array(values), _places(values), text, offsets[1:])
    is_left, is_number = np.diff(offsets) == 0, ~np.isnan(values)
    buffers = map(pa.py_buffer, (offsets, text, np.packbits(is_number, bitorder="little")))
    written, is_left = pa.StringArray.from_buffers(len(values), *buffers), is_left & is_number
    return (
        pc.replace_with_mask(written, is_left, _by_arrow(values[is_left]))
        if is_left.any()
        else written
    )
