"""Read depths or BAF as an Arrow file of compressed chunks, each with some sites of all samples.

A chunk has its numbers' low bytes in one column, and their high bytes, which are mostly 0, in
another. That compresses better and faster than whole numbers do.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from pairgwas.core.errors import InputError

_CHUNK_BYTES = 1 << 18  # small, since the pair checks read sites that lie far apart
_COLUMNS = pa.schema({"low": pa.uint8(), "high": pa.uint8()})


@contextmanager
def writing_chunks(path: Path, n_samples: int) -> Iterator[Callable[[memoryview], None]]:
    """A function that adds a run of (sites, samples, 2) uint16."""
    n_rows, waiting = max(_CHUNK_BYTES // (4 * n_samples), 1), bytearray()
    schema, size = _COLUMNS.with_metadata({"sites_per_chunk": str(n_rows)}), 4 * n_samples * n_rows
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)

    def write_chunk() -> None:
        numbers = np.frombuffer(bytes(waiting), np.uint16)
        planes = [numbers.astype(np.uint8), (numbers >> 8).astype(np.uint8)]
        writer.write_batch(pa.record_batch(planes, schema=schema))
        waiting.clear()

    def add(run: memoryview) -> None:
        rest = run.cast("B") if run.nbytes else memoryview(b"")
        while rest:
            room = size - len(waiting)
            waiting.extend(rest[:room])
            rest = rest[room:]
            if len(waiting) == size:
                write_chunk()

    with open(path, "wb") as file, pa.ipc.new_file(file, schema, options=options) as writer:
        yield add
        if waiting:
            write_chunk()


def write_chunks(path: Path, windows: Iterable[memoryview], n_samples: int) -> None:
    with writing_chunks(path, n_samples) as add:
        for window in windows:
            add(window)


def read_chunks(path: Path, n_samples: int, rows: np.ndarray) -> np.ndarray:
    """(rows, samples, 2) uint16."""
    found = np.empty((len(rows), n_samples, 2), np.uint16)
    try:
        with pa.OSFile(str(path)) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            chunks, within = np.divmod(rows, int(reader.schema.metadata[b"sites_per_chunk"]))
            order = np.argsort(chunks, kind="stable")
            for wanted in np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1)[: len(rows)]:
                chunk = chunks[wanted[0]]
                low, high = (
                    column.to_numpy().reshape(-1, n_samples, 2)[within[wanted]]
                    for column in reader.get_batch(int(chunk)).columns
                )
                found[wanted] = np.left_shift(high, 8, dtype=np.uint16) | low if high.any() else low
    except pa.ArrowInvalid:
        raise InputError(f"{path}: damaged. Delete {path.parent} to have it built again.") from None
    return found
