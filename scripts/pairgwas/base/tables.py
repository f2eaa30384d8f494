"""Our own tables: Parquet between rules, tab-separated text for users."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from isal import igzip

from pairgwas.base.files import atomically
from pairgwas.base.threads import in_threads, spans

BATCH_ROWS = 1 << 15
_DIGITS = 6

Frames: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]


def _each(frames: Frames) -> Iterator[pd.DataFrame]:
    for frame in [frames] if isinstance(frames, pd.DataFrame) else frames:
        for rows in spans(len(frame), BATCH_ROWS) or [slice(0, 0)]:
            yield frame.iloc[rows]


@contextmanager
def saving(path: str | Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """A function that adds rows to a table for a later rule. It must be called at least once."""
    with atomically(path) as scratch, ExitStack() as stack:
        writer: Any = None

        def add(rows: pd.DataFrame) -> None:
            nonlocal writer
            for frame in _each(rows):
                table = pa.Table.from_pandas(frame, preserve_index=False)
                if writer is None:
                    writer = pq.ParquetWriter(scratch, table.schema, use_dictionary=False)
                    stack.enter_context(writer)
                writer.write_table(table.cast(writer.schema))

        yield add


def save(path: str | Path, frames: Frames) -> None:
    """Write one table, or its batches in order, for a later rule."""
    with saving(path) as add:
        for frame in _each(frames):
            add(frame)


def load(path: str | Path, columns: Sequence[str] | None = None) -> pd.DataFrame:
    return pq.ParquetFile(path).read(columns).to_pandas()


def load_between(path: str | Path, column: str, low: int, high: int) -> pd.DataFrame:
    """The rows whose `column` is from `low` to `high`."""
    return pq.read_table(path, filters=[(column, ">=", low), (column, "<=", high)]).to_pandas()


def load_all(paths: Iterable[str | Path], columns: Sequence[str] | None = None) -> pd.DataFrame:
    """The rows of several shards, in order."""
    frames = [load(path, columns) for path in paths]
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def load_beside(paths: Iterable[str | Path], columns: Sequence[str]) -> pd.DataFrame:
    """Those of `columns` that exist, from tables that have the same rows."""
    parts = [load(path, [c for c in columns if c in pq.read_schema(path).names]) for path in paths]
    return pd.concat([part for part in parts if len(part.columns)], axis=1)


def _batches(path: str | Path, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
    file = pq.ParquetFile(path, pre_buffer=False)
    groups = (file.read_row_group(i, columns) for i in range(file.num_row_groups))
    waiting = next(groups)
    for rows in spans(file.metadata.num_rows, BATCH_ROWS):
        size = rows.stop - rows.start
        while len(waiting) < size:
            waiting = pa.concat_tables([waiting, next(groups)])
        yield waiting[:size].to_pandas().set_axis(pd.RangeIndex(rows.start, rows.stop))
        waiting = waiting[size:]


def batches(
    paths: Iterable[str | Path], columns: Sequence[str] | None = None
) -> Iterator[pd.DataFrame]:
    """Tables that have the same rows, side by side, in parts that are indexed by row number."""
    readers = [
        _batches(path, [c for c in pq.read_schema(path).names if columns is None or c in columns])
        for path in paths
    ]
    return (pd.concat(parts, axis=1) for parts in zip(*readers, strict=True))


def by_chromosome(
    paths: Iterable[str | Path], columns: Sequence[str] | None = None
) -> Iterator[tuple[int, pd.DataFrame]]:
    """As `batches`, with one part for each chromosome. The rows are sorted by `chrom`."""
    wanted = None if columns is None else ["chrom", *columns]
    runs = (run for batch in batches(paths, wanted) for run in batch.groupby("chrom"))
    for chrom, own in groupby(runs, key=lambda run: run[0]):
        yield int(chrom), pd.concat(rows for _, rows in own)


def as_printed(values: np.ndarray) -> np.ndarray:
    """Round to the significant digits that the tables show."""
    with np.errstate(all="ignore"):
        places = _DIGITS - 1 - np.floor(np.log10(np.abs(values)))
        # Powers of ten are exact up to 1e22; beyond, rounding this way would leave stray digits.
        easy = (places >= 0) & (places <= 22)
        scale = 10.0 ** np.where(easy, places, 0)
        rounded = np.where(easy, np.round(values * scale) / scale, values + 0.0)
    tiny = np.flatnonzero(np.isfinite(places) & (places > 22))
    rounded[tiny] = [float(f"{value:.{_DIGITS}g}") for value in values[tiny]]
    return rounded


def _inert_text(text: pa.Array) -> pa.Array:
    """Keep a spreadsheet from running users' text as a formula, and a quote from splitting it."""
    text = pc.replace_substring_regex(text, r"^([=+@-])", r"'\1")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '["\t\r\n]'), quoted, text)


def _column_text(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        rounded = as_printed(column.to_numpy(np.float64, na_value=np.nan))
        text = pa.array(rounded, from_pandas=True).cast(pa.string())
    else:
        text = pa.chunked_array([pa.array(column, from_pandas=True)]).combine_chunks()
        text = text.cast(pa.string())
        if column.dtype.kind not in "iub":
            text = _inert_text(text)
    return text.fill_null("NA")


def tsv_bytes(frame: pd.DataFrame, header: bool = True) -> bytes:
    """A table as text: six significant digits, `true` and `false`, and `NA` for missing."""
    lines = []
    if header:
        lines.append("\t".join(_inert_text(pa.array(list(frame.columns))).to_pylist()))
    if len(frame):
        columns = [_column_text(column) for _, column in frame.items()]
        lines += pc.binary_join_element_wise(*columns, "\t").to_pylist()
    return "".join(line + "\n" for line in lines).encode()


def gzipped(text: bytes) -> bytes:
    """One gzip member. Members laid end to end are one valid file."""
    return igzip.compress(text, 1, mtime=0)


def write_tsv(path: str | Path, frames: Frames, header: bool = True) -> None:
    """Write one table, or its batches in order, for users; gzipped if `path` ends in .gz."""

    def encode(numbered: tuple[int, pd.DataFrame]) -> bytes:
        text = tsv_bytes(numbered[1], header and numbered[0] == 0)
        return gzipped(text) if str(path).endswith(".gz") else text

    with atomically(path) as scratch, open(scratch, "wb") as file:
        file.writelines(in_threads(encode, enumerate(_each(frames))))
