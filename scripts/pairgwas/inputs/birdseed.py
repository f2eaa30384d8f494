"""Read Birdseed files, one per array, into a piece of the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pairgwas.base.errors import InputError, name_some
from pairgwas.base.jit import kernel
from pairgwas.base.text import byte_lines, whole_file
from pairgwas.base.threads import in_threads, spans
from pairgwas.inputs.affy_annotation import sites_of_probes
from pairgwas.inputs.array_calls import NEWLINE, RETURN, TAB, parse_call, parse_confidence
from pairgwas.inputs.discovery import array_name
from pairgwas.store.packing import MISSING, row_bytes
from pairgwas.store.pieces import Piece

MAX_FILE_BYTES = 256 << 20  # a real one has 21 MB
_ARRAYS_PER_BLOCK = 64
_SHORTEST_ROW = len("p\t0\t0\n")
_HEADER_LINES = 2


@dataclass(frozen=True)
class _Array:
    path: str
    name_bytes: np.ndarray
    name_offsets: np.ndarray
    calls: np.ndarray

    def probes(self) -> pa.Array:
        buffers = pa.py_buffer(self.name_offsets), pa.py_buffer(self.name_bytes)
        return pa.StringArray.from_buffers(len(self.calls), *buffers)


@kernel
def _parse_rows(
    text: np.ndarray, cut: float, names: np.ndarray, offsets: np.ndarray, calls: np.ndarray
) -> tuple[int, int]:
    """Returns the number of rows, and the offset of a fault or -1. `text` ends in a newline."""
    at, row, filled = 0, 0, 0
    offsets[0] = 0
    while at < len(text):
        if text[at] == NEWLINE or text[at] == RETURN:
            at += 1
            continue
        while 32 < text[np.uint64(at)] < 127:
            names[np.uint64(filled)] = text[np.uint64(at)]
            filled += 1
            at += 1
        if text[at] != TAB or filled == offsets[row]:
            return row, at
        call, at = parse_call(text, at + 1)
        if call < 0 or text[at] != TAB:
            return row, at
        confidence, at = parse_confidence(text, at + 1)
        if confidence < 0 or (text[at] != NEWLINE and text[at] != RETURN):
            return row, at
        calls[row] = MISSING if confidence > cut else call
        row += 1
        offsets[row] = filled
    return row, -1


def _header_length(path: str, lines: Sequence[bytes]) -> int:
    first, second = [*lines, b"", b""][:_HEADER_LINES]
    if not first.removeprefix(b"\xef\xbb\xbf").startswith(b"Hybridization REF"):
        raise InputError(f"{path}, line 1: not a Birdseed file; 'Hybridization REF' is missing")
    if second.replace(b" ", b"").split() != [b"CompositeElementREF", b"Call", b"Confidence"]:
        raise InputError(
            f"{path}, line 2: the columns must be Composite Element REF, Call and Confidence"
        )
    return len(first) + len(second)


def check_birdseed_header(path: str) -> int:
    """Check the two header lines, and return their length in bytes."""
    return _header_length(path, [line for _, line in islice(byte_lines(path), _HEADER_LINES)])


def _read_array(path: str, max_confidence: float) -> _Array:
    start = check_birdseed_header(path)
    content = whole_file(path, MAX_FILE_BYTES)

    def fault(offset: int, cause: str) -> InputError:
        line = content.count(b"\n", 0, offset) + 1
        return InputError(f"{path}, line {line:,}: {cause}")

    if not content.endswith(b"\n"):
        # A cut can leave a shorter number that looks valid, such as 0.1 for 0.15.
        raise fault(len(content), "truncated; the last line has no end")
    text = np.frombuffer(content, np.uint8)[start:]
    most = len(text) // _SHORTEST_ROW + 1
    names, calls = np.empty(len(text), np.uint8), np.empty(most, np.uint8)
    offsets = np.empty(most + 1, np.int32)
    rows, bad = _parse_rows(text, max_confidence, names, offsets, calls)
    if bad >= 0:
        raise fault(start + bad, "damaged; a row has a probe, a call (-1 to 2) and a confidence")
    if rows == 0:
        raise fault(len(content), "truncated; there are no probes")
    return _Array(path, names[: offsets[rows]], offsets[: rows + 1], calls[:rows])


def _calls_in_order_of(reference: _Array, array: _Array) -> np.ndarray:
    wanted, probes = reference.probes(), array.probes()
    if probes.equals(wanted):
        return array.calls
    for fewer, more in ((array, reference), (reference, array)):
        lacking = more.probes().filter(pc.invert(pc.is_in(more.probes(), fewer.probes())))
        if len(lacking):
            raise InputError(
                f"{fewer.path}, {len(fewer.calls):,} rows: lacks {len(lacking):,} probes that"
                f" {more.path} has ({name_some(lacking.to_pylist(), 3)}). Is it truncated?"
            )
    if len(probes) != len(wanted):
        raise InputError(f"{array.path}: some probes occur twice")
    return array.calls[pc.index_in(wanted, probes).to_numpy()]


@kernel
def _to_snp_major(planes: np.ndarray, rows: np.ndarray, flip: np.ndarray, n: int) -> np.ndarray:
    """(bytes, probes) packed calls -> (rows, bytes), with 0 and 2 exchanged where `flip`."""
    by_probe = np.ascontiguousarray(planes.T)
    packed = np.zeros((len(rows), len(planes)), np.uint8)
    for row in range(len(rows)):
        for byte in range((n + 3) // 4):
            value = by_probe[rows[row], byte]
            occupied = 0x55 >> 2 * max(4 * byte + 4 - n, 0)
            packed[row, byte] = value ^ (~value & occupied * flip[row]) << 1
    return packed


def convert_birdseed(
    paths: Sequence[str],
    annotation: pd.DataFrame,
    max_confidence: float,
    folder: Path,
    progress: Callable[[str], None] = print,
) -> None:
    """Write the piece for a batch of files. A call with a confidence above the cut is missing."""
    reference = _read_array(paths[0], max_confidence)
    sites = sites_of_probes(reference.probes().to_pandas(), annotation, paths[0])
    sites = sites.take(
        np.argsort(sites["chrom"].to_numpy(np.int64) << 40 | sites["pos"].to_numpy())
    )
    usable = sites[sites["reason"] == ""]
    rows, flip = usable.index.to_numpy(copy=True), usable["flip"].to_numpy(copy=True)
    blocks = [paths[span] for span in spans(len(paths), _ARRAYS_PER_BLOCK)]
    piece = Piece(folder, paths[0], "birdseed", [list(map(array_name, b)) for b in blocks])
    folder.mkdir()

    def read(path: str) -> np.ndarray:
        return _calls_in_order_of(reference, _read_array(path, max_confidence))

    for number, block in enumerate(blocks):
        planes = np.zeros((row_bytes(len(block)), len(sites)), np.uint8)
        for column, calls in enumerate(in_threads(read, block)):
            planes[column // 4] |= calls * np.uint8(4 ** (column % 4))
        piece.calls_file(number).write_bytes(_to_snp_major(planes, rows, flip, len(block)).data)
        done = number * _ARRAYS_PER_BLOCK + len(block)
        progress(f"converted {done:,} of this batch's {len(paths):,} Birdseed files")
    piece.write_sites([sites])
